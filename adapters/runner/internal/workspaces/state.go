package workspaces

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
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) stateCommand() *cobra.Command {
	return session.Group("state", "Export, adopt and restore states",
		a.statePullCommand(), a.statePushCommand(), a.stateHistoryCommand(), a.stateRestoreCommand())
}

func (a *commands) statePullCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "pull NAME [VERSION]",
		Short:             "Print a state, secrets included",
		Long:              "Print a Workspace's current state, or a version from its history. A state holds secrets in the clear.",
		Example:           "  nigari state pull app > app.tfstate\n  nigari state pull app 12",
		Args:              session.Takes(1, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.stateVersions),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) (err error) {
			var version int64
			if len(args) == 2 {
				if version, err = a.stateVersion(args); err != nil {
					return err
				}
			}
			doc, err := e.PullState(ctx, a.Key(args[0]), version)
			if err != nil {
				return err
			}
			if a.Out.Terminal {
				a.PrintExact(string(doc))
				return nil
			}
			_, err = a.Out.Write(doc)
			return err
		}),
	}
}

func (a *commands) statePushCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push NAME FILE",
		Short: "Adopt an existing state",
		Long: `Make a state file the Workspace's current state, under its lock. This works before the first
apply too. FILE may be - for standard input. The state that it replaces stays in the history.`,
		Example: `  nigari state push legacy terraform.tfstate
  tofu state pull | nigari state push legacy -`,
		Args:              session.Takes(2, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, nil),
	}
	force := cmd.Flags().Bool("force", false, "accept a state with another lineage or a lower serial")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		doc, err := a.readState(ctx, args[1])
		if err != nil {
			return err
		}
		push := func(e target.Target) error {
			err := e.PushState(ctx, a.Key(args[0]), doc, *force)
			if errors.Is(err, state.ErrStale) {
				return fmt.Errorf("%w\nIf this is the state that you want, add --force", err)
			}
			return err
		}
		e, err := a.OpenToWrite(ctx, push)
		if err != nil {
			return err
		}
		defer e.Close()
		if err := push(e); err != nil {
			return err
		}
		a.Out.Say("Stored the state of %s. The next apply plans against it.", args[0])
		if _, err := e.Get(ctx, a.Key(args[0])); errors.Is(err, workspace.ErrNotFound) {
			a.Warn("its manifest is still to be applied: " + err.Error())
		}
		return nil
	}
	return cmd
}

// readState reads a file, or standard input, up to the size that a store takes.
func (a *commands) readState(ctx context.Context, path string) ([]byte, error) {
	tooLarge := fmt.Errorf("%s is larger than %s, the limit for a state", path, progress.Bytes(state.DefaultMaxSize))
	if path == "-" {
		doc, err := io.ReadAll(io.LimitReader(a.Stdin(ctx), state.DefaultMaxSize+1))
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

func (a *commands) stateHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "history NAME",
		Short: "List a state's versions, newest first",
		Long: `List a state's versions, newest first, also after its Workspace was deleted.
A side version was brought by a run that had lost its lock, and was never current.`,
		Example:           "  nigari state history app",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: a.Completes(a.StoredNames),
	}
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		history, err := e.StateHistory(ctx, a.Key(args[0]))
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
			rows = append(rows, terminal.Row(fmt.Sprint(v.Version), session.Timestamp(v.Time), fmt.Sprint(v.Serial), progress.Bytes(v.Size), v.Run, v.Author, note))
		}
		switch {
		case format.Value != "table":
			return a.PrintData(format.Value, records)
		case len(rows) == 0:
			a.Err.Say("%s has never had a state.", args[0])
		default:
			a.Out.Table([]string{"VERSION", "TIME", "SERIAL", "SIZE", "RUN", "AUTHOR", "NOTE"}, rows)
		}
		return nil
	})
	return cmd
}

func (a *commands) stateRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore NAME VERSION",
		Short: "Make an old state the newest",
		Long: `Make a version from the history the current state, also after its Workspace was deleted.
No version is lost, and no resource changes until the next apply.`,
		Example:           "  nigari state history app\n  nigari state restore app 12",
		Args:              session.Takes(2, 2),
		ValidArgsFunction: a.Completes(a.StoredNames, a.stateVersions),
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			version, err := a.stateVersion(args)
			if err != nil {
				return err
			}
			if err := e.RestoreState(ctx, a.Key(args[0]), version); err != nil {
				return err
			}
			a.Out.Say("Restored version %d of the state of %s. The next apply plans against it.", version, args[0])
			return nil
		}),
	}
}

// stateVersion reads the second of the arguments NAME VERSION.
func (a *commands) stateVersion(args []string) (int64, error) {
	version, err := strconv.ParseInt(args[1], 10, 64)
	if err != nil || version < 1 {
		return 0, fmt.Errorf("%q is no version; `%s` lists them", args[1], a.CommandLine("state history", a.Key(args[0])))
	}
	return version, nil
}

func (a *commands) stateVersions(ctx context.Context, e target.Target, _ *cobra.Command, args []string) ([]string, error) {
	history, err := e.StateHistory(ctx, a.Key(args[0]))
	var versions []string
	for _, v := range history {
		versions = append(versions, fmt.Sprint(v.Version))
	}
	return versions, err
}
