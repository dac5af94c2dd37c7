// Command nigari-gateway serves OpenTofu providers as REST APIs.
package main

import (
	"os"

	"github.com/nigari-dev/nigari/adapters/gateway"
	_ "github.com/nigari-dev/nigari/internal/drivers" // the clouds' buckets and key services
)

// version is set by the linker for a release.
var version string

func main() {
	os.Exit(gateway.Main(version))
}
