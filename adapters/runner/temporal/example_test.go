package temporal_test

import (
	"context"
	"os"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/adapters/runner/temporal"
)

// A program of its own gets the command `worker`. This one finds no store to work on.
func Example() {
	p := runner.Process{
		Args:   []string{"worker", "--temporal", "127.0.0.1:0", "--store", "mem://", "--no-isolation", "--cache-dir", os.TempDir()},
		Stdout: os.Stdout, Stderr: os.Stdout,
	}
	runner.WithTemporal(temporal.Dial)(&p) // in a main: runner.Main(version, runner.WithTemporal(temporal.Dial))
	runner.Run(context.Background(), p)
	// Output: error: there is no store at mem://; name the servers' with --store, and start one of them first
}
