// Command nigari runs OpenTofu root modules in dependency order, with stored, locked state.
package main

import (
	"os"

	"github.com/nigari-dev/nigari/adapters/runner"
	_ "github.com/nigari-dev/nigari/internal/drivers" // the clouds' buckets and key services
)

// version is set by the linker for a release.
var version string

func main() {
	os.Exit(runner.Main(version))
}
