package runner

import (
	"testing"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/internal/dev/reference"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/install"
)

// releasedCommands has the defaults that depend on the machine as a user would be told them.
func releasedCommands() *cobra.Command {
	root := (&setup{App: new(session.App)}).rootCommand()
	root.PersistentFlags().Lookup("tofu-mirror").DefValue = install.Releases
	for _, cmd := range root.Commands() {
		if f := cmd.Flags().Lookup("parallelism"); f != nil {
			f.DefValue = "two a core, from 4 to 16"
		}
	}
	return root
}

func TestTheCommandsReferenceIsCurrent(t *testing.T) {
	testenv.Generated(t, "docs/reference/nigari.md", reference.Commands(releasedCommands()))
}

func TestFlagsKeepTheirBaseline(t *testing.T) {
	compat.Check(t, "nigari-flags", compat.Flags(releasedCommands()))
}
