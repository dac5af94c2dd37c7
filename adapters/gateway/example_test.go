package gateway_test

import (
	"context"
	"os"

	"github.com/nigari-dev/nigari/adapters/gateway"
)

func ExampleProgram_Run() {
	program := gateway.Program{Version: "1.0.0", Env: os.Environ(), Stdout: os.Stdout, Stderr: os.Stdout}
	program.Run(context.Background(), "--version")
	program.Run(context.Background(), "openapi")
	// Output:
	// nigari-gateway version 1.0.0
	// nigari-gateway: name a provider with --config FILE or --provider SOURCE
}
