package runner_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner"
)

func Example() {
	cache, _ := os.MkdirTemp("", "cache")
	defer os.RemoveAll(cache)

	status := runner.Run(context.Background(), runner.Process{
		Args:   []string{"apply", "--store", "mem://", "-f", "-"},
		Env:    []string{"NIGARI_CACHE_DIR=" + cache},
		Stdin:  strings.NewReader("{apiVersion: v1, kind: Secret, metadata: {name: api}, stringData: {token: t-1}}"),
		Stdout: os.Stdout,
		Stderr: os.Stderr,
	})
	fmt.Println("exit status", status)
	// Output:
	// Stored Secret api.
	// exit status 0
}
