package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/exitcode"
	"github.com/nigari-dev/nigari/internal/protocol"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *app) execCommand() *cobra.Command {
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
		ValidArgsFunction: a.completes(a.storedNames),
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash >= 0 || len(args) != 1) {
				return usageError(cmd, errors.New("give one NAME, and any command after --"))
			}
			return checkNames(args[0])
		},
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			key := a.key(args[0])
			command := workspace.Command{Args: args[1:], Stdin: a.process.Stdin, Stdout: a.process.Stdout, Stderr: a.process.Stderr}
			if len(command.Args) == 0 {
				command.Args = a.shell()
				if isTerminal(command.Stdin) {
					a.note(terminal.Faint, "This shell holds the lock of "+a.name(key)+" until you leave it with exit.")
				}
			}
			status, err := a.exec(ctx, e, key, command)
			if status == 0 {
				return err
			}
			if err != nil {
				a.complain(err.Error())
			}
			return exitStatus(status)
		}),
	}
}

func (a *app) exec(ctx context.Context, e engine, key manifest.Key, command workspace.Command) (status int, err error) {
	if r, ok := e.(remote); ok {
		// What a server sends is not the user's own program speaking.
		if a.out.Terminal {
			out := &words.InertWriter{To: a.out}
			defer out.Flush()
			command.Stdout = out
		}
		if a.err.Terminal {
			out := &words.InertWriter{To: a.err}
			defer out.Flush()
			command.Stderr = out
		}
		return r.Exec(ctx, key, command, a.caller().Observe)
	}
	if _, err := e.Get(ctx, key); err != nil {
		return 0, err
	}
	program := protocol.DescribeCommand(command.Args)
	if err := a.auditOnStore(ctx, e, "exec", key, "start "+program, nil); err != nil {
		return 0, fmt.Errorf("nothing was run, since the audit log cannot be written: %w", err)
	}
	failure := e.(executing).Exec(ctx, key, command, a.caller())
	status, err = exitcode.Of(failure)
	a.warnUnaudited(a.auditOnStore(ctx, e, "exec", key, protocol.DescribeEnd(status, err)+" "+program, failure))
	return status, err
}

// executing is an engine on a store.
type executing interface {
	Exec(ctx context.Context, key manifest.Key, cmd workspace.Command, c workspace.Caller) error
}

// shell returns the command that exec runs if it is given none.
func (a *app) shell() []string {
	switch {
	case a.settings.server != "" && isTerminal(a.process.Stdin):
		return []string{"sh", "-i", "+m"} // it prompts, though it has no terminal there
	case a.settings.server != "":
		return []string{"sh"}
	case runtime.GOOS == "windows":
		return []string{cmp.Or(a.getenv("ComSpec"), "cmd")}
	}
	return []string{cmp.Or(a.getenv("SHELL"), "sh")}
}

func isTerminal(r io.Reader) bool {
	f, ok := r.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
