// Command terraform-provider-nigari is nigari's provider for OpenTofu and Terraform.
package main

import (
	"os"

	"github.com/nigari-dev/nigari/adapters/provider"
)

// version is set by the linker for a release.
var version string

func main() {
	os.Exit(provider.Main(version))
}
