package gateway_test

import (
	"context"
	"os"

	"github.com/nigari-dev/nigari/adapters/gateway"
)

func ExampleRun() {
	for _, args := range [][]string{{"--version"}, {"openapi"}} {
		gateway.Run(context.Background(), gateway.Process{Args: args, Stdout: os.Stdout, Stderr: os.Stdout, Version: "1.0.0"})
	}
	// Output:
	// nigari-gateway version 1.0.0
	// nigari-gateway: name a provider with --config FILE or --provider SOURCE
}
