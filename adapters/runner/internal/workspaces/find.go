package workspaces

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// mostListed is the most that a server lists in one answer.
const mostListed = 100_000

func (a *commands) findCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find [TEXT]",
		Short: "Find who owns a resource, or who uses a module, a provider or OpenTofu",
		Long: `Find who owns a resource, by a part of its ID, ARN, name or address, or who uses a module,
a provider or OpenTofu. It looks in every namespace that you may read, unless -n names one.

The answer comes from an index of the states, which holds no sensitive value. If nothing
is found, the exit status is 1.`,
		Example: `  nigari find sg-0a1b2c3d
  nigari find --workspace network
  nigari find --type 'aws_db_*' -o json
  nigari find --contested
  nigari find --module terraform-aws-modules/vpc --version '< 6'
  nigari find --opentofu`,
		Args:              session.Takes(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var q workspace.Query
	flags := cmd.Flags()
	name := flags.StringP("workspace", "w", "", "only the resources of the Workspace `NAME`")
	flags.StringVar(&q.Type, "type", "", "only resources of this `TYPE`, in which * stands for any text")
	flags.BoolVar(&q.Contested, "contested", false, "only the objects that two or more Workspaces claim")
	flags.StringVar(&q.Module, "module", "", "who uses a module whose `SOURCE` has this text, also through another")
	flags.StringVar(&q.Provider, "provider", "", "who uses a provider whose `SOURCE` has this text")
	flags.BoolVar(&q.OpenTofu, "opentofu", false, "who uses which OpenTofu")
	flags.StringVar(&q.Version, "version", "", "only at versions that meet this `CONSTRAINT`; alone, it is on OpenTofu's")
	everywhere := flags.BoolP("all-namespaces", "A", false, "look in every namespace, whatever -n says")
	limit := flags.Uint16("limit", 1000, "list at most `N` matches; 0 lists all")
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
		if len(args) > 0 {
			q.Text = args[0]
		}
		if *name != "" {
			key := a.Key(*name)
			q.Namespace, q.Workspace = key.Namespace, key.Name
		}
		if q == (workspace.Query{}) {
			return session.UsageError(cmd, errors.New("say what to find; --type '*' lists every resource"))
		}
		if flags.Changed("namespace") && !*everywhere {
			q.Namespace = cmp.Or(q.Namespace, a.Settings.Namespace)
		}
		q.Limit = cmp.Or(int(*limit), mostListed)
		found, err := e.Find(ctx, q)
		if err != nil {
			return err
		}
		if format.Value != "table" {
			err = a.PrintData(format.Value, found)
		} else {
			a.printFound(found)
		}
		if err == nil && len(found.Resources)+len(found.Uses) == 0 {
			a.Err.Say("Nothing was found.")
			return session.ExitFailed
		}
		return err
	})
	return cmd
}

func (a *commands) printFound(found *workspace.Found) {
	var rows [][]terminal.Cell
	header := []string{"WORKSPACE", "ADDRESS", "NAME", "ID"}
	for _, r := range found.Resources {
		rows = append(rows, terminal.Row(a.Name(r.Workspace), r.Address, r.Name, cmp.Or(r.ID, r.ARN)))
	}
	for _, use := range found.Uses {
		header = []string{"WORKSPACE", "SOURCE", "VERSION", "THROUGH"}
		rows = append(rows, terminal.Row(a.Name(use.Workspace), use.Source, use.Version, use.Through))
	}
	if len(rows) > 0 {
		a.Out.Table(header, rows)
	}
	if found.More > 0 {
		a.Err.Say("And %d more; --limit 0 lists all.", found.More)
	}
	var unindexed []string
	for _, key := range found.Unindexed {
		unindexed = append(unindexed, a.Name(key))
	}
	if unindexed != nil {
		a.Warn("not searched, since nigari cannot read their states: " + several(unindexed))
	}
}
