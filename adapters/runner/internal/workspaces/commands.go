package workspaces

import (
	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
)

// commands has the commands that change and inspect Workspaces.
type commands struct{ *session.App }

// Commands returns the commands that change and inspect Workspaces, by the section of the help.
func Commands(shared *session.App) map[string][]*cobra.Command {
	a := &commands{shared}
	return map[string][]*cobra.Command{
		"Change:":    {a.applyCommand(), a.planCommand(), a.refreshCommand(), a.deleteCommand(), a.syncCommand()},
		"Inspect:":   {a.getCommand(), a.findCommand(), a.outputCommand(), a.filesCommand(), a.showCommand(), a.runsCommand(), a.logsCommand(), a.graphCommand()},
		"Decide:":    {a.approveCommand(), a.rejectCommand(), a.cancelCommand(), a.unlockCommand()},
		"Intervene:": {a.suspendCommand(), a.resumeCommand(), a.execCommand()},
		"Maintain:":  {a.stateCommand()},
	}
}
