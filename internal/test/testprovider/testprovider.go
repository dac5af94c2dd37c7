// Package testprovider is "sample", a protocol 6 provider for tests that misbehaves on demand.
//
// The test binary is the provider: call [Main] first in TestMain, and start [Path].
// Its configuration is a directory, which stands for the remote system, and an optional
// token; the token "wrong" is refused. It offers:
//
//   - the resource sample_thing, with every kind of nested attribute and block, write-only
//     attributes, private data, an identity and an older schema. Its ID is its name. Its
//     attribute delay, such as "2s", slows a change, and fault takes the constants below;
//   - the resource sample_token, which has no id and cannot be imported;
//   - the data sources sample_things, the names with a prefix, and sample_process;
//   - the ephemeral resource sample_lease, and the function join.
package testprovider

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
)

// The values of a sample_thing's attribute fault. Unless said, they strike in a create or an update.
const (
	Crash        = "crash"        // panic, with [LastWords]
	Hang         = "hang"         // never answer, even when told to stop
	Wait         = "wait"         // wait for [Release], or fail when told to stop
	Script       = "script"       // run a shell that waits for an interrupt, as the provider "external" would, and then fail
	Fail         = "fail"         // fail with nothing done
	Half         = "half"         // store the thing, then fail
	Warn         = "warn"         // succeed with a warning
	Noisy        = "noisy"        // succeed after printing a mebibyte to each stream
	Inconsistent = "inconsistent" // return a note that is not the planned one
	BadPlan      = "bad-plan"     // plan a name that is not the configured one
	Protected    = "protected"    // refuse to plan its deletion
	Stuck        = "stuck"        // fail its deletion
)

// LastWords is what the provider panics with.
const LastWords = "the sample provider was told to crash"

const program = "terraform-provider-sample"

// Main serves the provider and exits, if this process was started through [Path].
func Main() {
	if !strings.HasPrefix(filepath.Base(os.Args[0]), program) {
		return
	}
	err := providerserver.Serve(context.Background(), func() provider.Provider { return &sample{} },
		providerserver.ServeOpts{Address: "registry.opentofu.org/hashicorp/sample", ProtocolVersion: 6})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	syscall.Exit(0) // os.Exit waits a second under the race detector
}

// Path returns the provider's program, alone in a directory.
func Path(t testing.TB) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), program)
	if err := os.Symlink(self, path); err != nil {
		t.Fatal(err)
	}
	return path
}

// File returns where the thing of that name is stored. Removing the file deletes the thing.
func File(directory, name string) string {
	return filepath.Join(directory, url.PathEscape(name)+".thing")
}

// AwaitStart returns once a change to the named thing has reached its fault [Hang], [Wait] or [Script].
func AwaitStart(t testing.TB, directory, name string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	if err := awaitFile(ctx, File(directory, name)+".started"); err != nil {
		t.Fatalf("no change to %s started: %v", name, err)
	}
}

// Release lets changes to the named thing go past the fault [Wait].
func Release(t testing.TB, directory, name string) {
	t.Helper()
	if err := os.WriteFile(File(directory, name)+".released", nil, 0o600); err != nil {
		t.Fatal(err)
	}
}

func awaitFile(ctx context.Context, path string) error {
	for {
		if _, err := os.Stat(path); err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}
