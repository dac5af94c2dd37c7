package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/register"
)

func (a *app) workersCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workers",
		Short: "List the workers of a cluster",
		Long: `List the workers that have registered in the store. One is Lost once it has not been seen
for its lease, and is then listed for an hour.`,
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := formatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		workers, err := a.workers(cmd.Context())
		switch {
		case err != nil:
			return err
		case format.value != "table":
			return a.printData(format.value, append([]client.Worker{}, workers...))
		case len(workers) == 0:
			a.note(terminal.Faint, "No workers. `nigari worker` starts one, for `nigari serve --temporal`.")
			return nil
		}
		rows := make([][]terminal.Cell, len(workers))
		for i, w := range workers {
			rows[i] = terminal.Row(w.ID, w.Host, cmp.Or(strings.Join(w.Pools, ","), "-"), w.Status,
				fmt.Sprintf("%d/%d", w.Running, w.Parallelism), w.Version, ago(w.LastSeen))
			if w.Status == register.Lost {
				rows[i][3].Style = terminal.Red
			}
		}
		a.out.Table([]string{"ID", "HOST", "POOLS", "STATUS", "RUNNING", "VERSION", "LAST SEEN"}, rows)
		return nil
	}
	return cmd
}

func (a *app) workers(ctx context.Context) ([]client.Worker, error) {
	if a.settings.server != "" {
		c, err := a.connect()
		if err != nil {
			return nil, err
		}
		defer c.Close()
		return c.Workers(ctx)
	}
	store, closer, err := a.openStore(ctx, a.settings.key)
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	return register.New(store).Workers(ctx)
}
