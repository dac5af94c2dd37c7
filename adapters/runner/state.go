package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *app) stateCommand() *cobra.Command {
	return group("state", "Export, adopt and restore states",
		a.statePullCommand(), a.statePushCommand(), a.stateHistoryCommand(), a.stateRestoreCommand())
}

func (a *app) statePullCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pull NAME [VERSION]",
		Short:             "Print a state, secrets included",
		Long:              "Print a Workspace's current state, or a version from its history. A state holds secrets in the clear.",
		Example:           "  nigari state pull app > app.tfstate\n  nigari state pull app 12",
		Args:              takes(1, 2),
		ValidArgsFunction: a.completes(a.storedNames, a.stateVersions),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) (err error) {
			var version int64
			if len(args) == 2 {
				if version, err = a.stateVersion(args); err != nil {
					return err
				}
			}
			doc, err := e.PullState(ctx, a.key(args[0]), version)
			if err != nil {
				return err
			}
			if a.out.Terminal {
				a.printExact(string(doc))
				return nil
			}
			_, err = a.out.Write(doc)
			return err
		}),
	}
}

func (a *app) statePushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push NAME FILE",
		Short: "Adopt an existing state",
		Long: `Make a state file the Workspace's current state, under its lock. This works before the first
apply too. FILE may be - for standard input. The state that it replaces stays in the history.`,
		Example: `  nigari state push legacy terraform.tfstate
  tofu state pull | nigari state push legacy -`,
		Args:              takes(2, 2),
		ValidArgsFunction: a.completes(a.storedNames, nil),
	}
	force := cmd.Flags().Bool("force", false, "accept a state with another lineage or a lower serial")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		doc, err := a.readState(ctx, args[1])
		if err != nil {
			return err
		}
		push := func(e engine) error {
			err := e.PushState(ctx, a.key(args[0]), doc, *force, a.caller())
			if errors.Is(err, state.ErrStale) {
				return fmt.Errorf("%w\nIf this is the state that you want, add --force", err)
			}
			return err
		}
		e, err := a.openToWrite(ctx, push)
		if err != nil {
			return err
		}
		defer e.Close()
		if err := push(e); err != nil {
			return err
		}
		a.warnUnaudited(a.auditOnStore(ctx, e, "pushState", a.key(args[0]), "", nil))
		a.out.Say("Stored the state of %s. The next apply plans against it.", args[0])
		if _, err := e.Get(ctx, a.key(args[0])); errors.Is(err, workspace.ErrNotFound) {
			a.note(terminal.Yellow, "warning: its manifest is still to be applied: "+err.Error())
		}
		return nil
	}
	return cmd
}

// readState reads a file, or standard input, up to the size that a store takes.
func (a *app) readState(ctx context.Context, path string) ([]byte, error) {
	tooLarge := fmt.Errorf("%s is larger than %s, the limit for a state", path, progress.Bytes(state.DefaultMaxSize))
	if path == "-" {
		doc, err := io.ReadAll(io.LimitReader(a.stdin(ctx), state.DefaultMaxSize+1))
		if len(doc) > state.DefaultMaxSize {
			return nil, tooLarge
		}
		return doc, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > state.DefaultMaxSize {
		return nil, tooLarge
	}
	return os.ReadFile(path)
}

// stateVersionRecord is a line of `state history` for programs.
type stateVersionRecord struct {
	Version int64     `json:"version"`
	Time    time.Time `json:"time"`
	Serial  uint64    `json:"serial"`
	Lineage string    `json:"lineage"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Author  string    `json:"author,omitempty"`
	Run     string    `json:"run,omitempty"`
	Side    bool      `json:"side,omitempty"`
}

func (a *app) stateHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a state's versions, newest first",
		Long: `List a state's versions, newest first, also after its Workspace was deleted.
A side version was brought by a run that had lost its lock, and was never current.`,
		Example:           "  nigari state history app",
		Args:              takes(1, 1),
		ValidArgsFunction: a.completes(a.storedNames),
	}
	format := formatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.onStore(func(ctx context.Context, e engine, args []string) error {
		history, err := e.StateHistory(ctx, a.key(args[0]))
		if err != nil {
			return err
		}
		records, rows := []stateVersionRecord{}, [][]terminal.Cell{}
		for _, v := range history {
			records = append(records, stateVersionRecord{v.Version, v.Time, v.Serial, v.Lineage, v.Size, v.SHA256, v.Author, v.Run, v.Side})
			note := ""
			if v.Side {
				note = "side version"
			}
			rows = append(rows, terminal.Row(fmt.Sprint(v.Version), timestamp(v.Time), fmt.Sprint(v.Serial), progress.Bytes(v.Size), v.Run, v.Author, note))
		}
		switch {
		case format.value != "table":
			return a.printData(format.value, records)
		case len(rows) == 0:
			a.err.Say("%s has never had a state.", args[0])
		default:
			a.out.Table([]string{"VERSION", "TIME", "SERIAL", "SIZE", "RUN", "AUTHOR", "NOTE"}, rows)
		}
		return nil
	})
	return cmd
}

func (a *app) stateRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore NAME VERSION",
		Short: "Make an old state the newest",
		Long: `Make a version from the history the current state, also after its Workspace was deleted.
No version is lost, and no resource changes until the next apply.`,
		Example:           "  nigari state history app\n  nigari state restore app 12",
		Args:              takes(2, 2),
		ValidArgsFunction: a.completes(a.storedNames, a.stateVersions),
		RunE: a.onStore(func(ctx context.Context, e engine, args []string) error {
			version, err := a.stateVersion(args)
			if err != nil {
				return err
			}
			if err := e.RestoreState(ctx, a.key(args[0]), version, a.caller()); err != nil {
				return err
			}
			a.warnUnaudited(a.auditOnStore(ctx, e, "restoreState", a.key(args[0]), "version "+args[1], nil))
			a.out.Say("Restored version %d of the state of %s. The next apply plans against it.", version, args[0])
			return nil
		}),
	}
}

// stateVersion reads the second of the arguments NAME VERSION.
func (a *app) stateVersion(args []string) (int64, error) {
	version, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil || version < 1 {
		return 0, fmt.Errorf("%q is no version; `%s` lists them", args[1], a.commandLine("state history", a.key(args[0])))
	}
	return version, nil
}

func (a *app) stateVersions(ctx context.Context, e engine, _ *cobra.Command, args []string) ([]string, error) {
	history, err := e.StateHistory(ctx, a.key(args[0]))
	var versions []string
	for _, v := range history {
		versions = append(versions, fmt.Sprint(v.Version))
	}
	return versions, err
}
