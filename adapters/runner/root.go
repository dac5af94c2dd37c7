package runner

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/internal/nearest"
)

func (a *app) rootCommand() *cobra.Command {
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
			return a.settings.complete(cmd, a.getenv)
		},
	}
	root.SetOut(a.out)
	root.SetErr(a.err)
	root.SetFlagErrorFunc(usageError)
	a.settings.declare(root)

	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Prepare:", a.initCommand(), a.validateCommand(), a.schemaCommand(), a.doctorCommand())
	section("Change:", a.applyCommand(), a.planCommand(), a.refreshCommand(), a.deleteCommand())
	section("Inspect:", a.getCommand(), a.outputCommand(), a.filesCommand(), a.showCommand(), a.runsCommand(), a.logsCommand(), a.graphCommand())
	section("Decide:", a.approveCommand(), a.rejectCommand(), a.cancelCommand(), a.unlockCommand())
	section("Intervene:", a.suspendCommand(), a.resumeCommand(), a.execCommand())
	section("Maintain:", a.stateCommand(), a.moduleCommand(), a.storeCommand())
	section("Serve:", a.serveCommand(), a.workerCommand(), a.workersCommand(), a.tokenCommand(), a.auditCommand())
	root.AddCommand(a.versionCommand())
	root.Version = a.version()
	root.SetVersionTemplate("nigari {{.Version}}\n")
	return root
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, command := range commands {
				names = append(names, command.Name())
			}
			return usageError(cmd, fmt.Errorf("unknown command %q%s", args[0], suggestion(args[0], names)))
		},
	}
	parent.AddCommand(commands...)
	return parent
}

// suggestion returns the end of a message about a word that is none of known.
func suggestion(word string, known []string) string {
	return cmp.Or(nearest.Hint(word, known), "; expected one of "+strings.Join(known, ", "))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// takes checks the arguments against the usage line: their number, and the one called NAME.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.Fields(cmd.Use)[1:]
		switch {
		case len(args) < least:
			return usageError(cmd, fmt.Errorf("%s is missing", usage[len(args)]))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		case len(args) > 0 && usage[0] == "NAME":
			return checkNames(args[0])
		}
		return nil
	}
}
