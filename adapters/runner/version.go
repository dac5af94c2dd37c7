package runner

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print nigari's version",
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
		Run: func(*cobra.Command, []string) {
			a.out.Say("nigari %s (%s, %s/%s)", a.version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}

func (a *app) version() string {
	if a.process.Version != "" {
		return a.process.Version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
