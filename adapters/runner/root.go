package runner

import (
	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/people"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/workspaces"
)

func (a *setup) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "nigari",
		Short: "Run OpenTofu root modules in dependency order, with stored, locked state",
		Long: `nigari runs OpenTofu root modules in dependency order, with stored, locked state.

A Workspace is one root module with its inputs. Describe Workspaces in manifests, then
apply them. Name one as NAME, or as NAMESPACE//NAME.

Exit status: 0 done; 1 an error or a failed run; 2 changes or drift found (only with
--detailed-exitcode); 3 nothing failed, but something waits for a person.`,
		Example: `  nigari plan -f infra/
  nigari apply -f infra/
  nigari get
  nigari output network`,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			return a.Settings.Complete(cmd, a.Getenv)
		},
	}
	root.SetOut(a.Out)
	root.SetErr(a.Err)
	root.SetFlagErrorFunc(session.UsageError)
	a.Settings.Declare(root)

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Prepare:", a.initCommand(), a.importCommand(), a.validateCommand(), a.renderCommand(), a.schemaCommand(), a.doctorCommand())
	others := workspaces.Commands(a.App)
	for _, title := range []string{"Change:", "Inspect:", "Decide:", "Intervene:"} {
		section(title, others[title]...)
	}
	section("Maintain:", append(others["Maintain:"], a.moduleCommand(), a.storeCommand())...)
	section("Sign in:", people.Commands(a.App)...)
	section("Serve:", a.serveCommand(), a.workerCommand(), a.workersCommand(), a.tokenCommand(), a.auditCommand(), a.issuerCommand())
	root.AddCommand(a.versionCommand())
	root.Version = a.Version()
	root.SetVersionTemplate("nigari {{.Version}}\n")
	return root
}
