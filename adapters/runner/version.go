package runner

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
)

func (a *setup) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print nigari's version",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			a.Out.Say("nigari %s (%s, %s/%s)", a.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
