// Command nigari runs OpenTofu root modules in dependency order, with stored, locked state.
package main

import (
	"os"

	"github.com/nigari-dev/nigari/adapters/provider"
	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/adapters/runner/temporal"
	_ "github.com/nigari-dev/nigari/internal/drivers" // the clouds' buckets and key services
)

// version is set by the linker for a release.
var version string

func main() {
	// Its own runs start this program as their provider.
	if provider.Invoked(os.Args[0]) {
		os.Exit(provider.Main(version))
	}
	self, _ := os.Executable() // without it, they get the provider as they get any other
	os.Exit(runner.Main(version, runner.WithTemporal(temporal.Dial), func(p *runner.Process) { p.Provider = self }))
}
