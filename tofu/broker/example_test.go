package broker_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	"github.com/nigari-dev/nigari/tofu/broker"
)

// A package that the lock file does not vouch for is never started. The command
// goes ahead without it, and OpenTofu makes its own check.
func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)

	var b broker.Broker
	session := b.Proxy(context.Background(), broker.Options{
		Dir: dir, Env: []string{"HOME=" + dir}, Sockets: dir,
		Packages: []broker.Package{{
			Address: "registry.opentofu.org/hashicorp/random", Version: "3.9.0", Constraints: "~> 2.0",
			Hashes: []string{"h1:…"}, Dir: dir,
		}},
	})
	defer session.Close()

	plan := exec.Command("tofu", "plan")
	session.Attach(plan) // and then plan.Run()
	for address := range session.Declined() {
		fmt.Println("left to OpenTofu:", address)
	}
	// Output: left to OpenTofu: registry.opentofu.org/hashicorp/random
}
