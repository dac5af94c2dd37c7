package workspaces

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) execCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "exec NAME [-- COMMAND...]",
		Short: "Run a command or a shell in a Workspace, under its lock",
		Long: `Run a command, or with none a shell, in a Workspace's prepared directory: with its variables,
providers and state, under its lock. There, "tofu" is the Workspace's own binary.

It passes no gate and masks nothing, so a server takes only an elevated token. It works on a
failed, suspended or half-destroyed Workspace. The exit status is the command's.`,
		Example: `  nigari exec app -- tofu state list
  nigari exec app -- tofu state mv aws_instance.web aws_instance.app
  nigari exec app`,
		ValidArgsFunction: a.Completes(a.StoredNames),
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return session.UsageError(cmd, errors.New("give one NAME, and any command after --"))
			}
			return session.CheckNames(args[0])
		},
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			key := a.Key(args[0])
			command := workspace.Command{Args: args[1:], Stdin: a.Process.Stdin, Stdout: a.Process.Stdout, Stderr: a.Process.Stderr}
			if len(command.Args) == 0 {
				command.Args = a.shell()
				if isTerminal(command.Stdin) {
					a.Note(terminal.Faint, "This shell holds the lock of "+a.Name(key)+" until you leave it with exit.")
				}
			}
			// What a server sends is not the user's own program speaking.
			if a.Settings.Server != "" && a.Out.Terminal {
				out := &words.InertWriter{To: a.Out}
				defer out.Flush()
				command.Stdout = out
			}
			if a.Settings.Server != "" && a.Err.Terminal {
				out := &words.InertWriter{To: a.Err}
				defer out.Flush()
				command.Stderr = out
			}
			status, err := e.Exec(ctx, key, command, a.Caller().Observe)
			if status == 0 {
				return err
			}
			if err != nil {
				a.Complain(err.Error())
			}
			return session.ExitStatus(status)
		}),
	}
}

// shell returns the command that exec runs if it is given none.
func (a *commands) shell() []string {
	switch {
	case a.Settings.Server != "" && isTerminal(a.Process.Stdin):
		return []string{"sh", "-i", "+m"} // it prompts, though it has no terminal there
	case a.Settings.Server != "":
		return []string{"sh"}
	case runtime.GOOS == "windows":
		return []string{cmp.Or(a.Getenv("ComSpec"), "cmd")}
	}
	return []string{cmp.Or(a.Getenv("SHELL"), "sh")}
}

func isTerminal(r io.Reader) bool {
	f, ok := r.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
