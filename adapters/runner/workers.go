package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
)

func (a *setup) workersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the workers of a cluster",
		Long: `List the workers that have registered in the store. One is Lost once it has not been seen
for its lease, and is then listed for an hour.`,
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, _ []string) error {
		workers, err := e.Workers(ctx)
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]client.Worker{}, workers...))
		case len(workers) == 0:
			a.Note(terminal.Faint, "No workers. `nigari worker` starts one, for `nigari serve --temporal`.")
			return nil
		}
		rows := make([][]terminal.Cell, len(workers))
		for i, w := range workers {
			rows[i] = terminal.Row(w.ID, w.Host, cmp.Or(strings.Join(w.Pools, ","), "-"), w.Status,
				fmt.Sprintf("%d/%d", w.Running, w.Parallelism), w.Version, session.Ago(w.LastSeen))
			if w.Status == "Lost" {
				rows[i][3].Style = terminal.Red
			}
		}
		a.Out.Table([]string{"ID", "HOST", "POOLS", "STATUS", "RUNNING", "VERSION", "LAST SEEN"}, rows)
		return nil
	})
	return cmd
}
