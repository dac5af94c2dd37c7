package workspaces

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) refreshCommand() *cobra.Command {
	var scope session.ScopeFlags
	var detailed, alone, full bool
	cmd := &cobra.Command{
		Use:   "refresh [NAME...]",
		Short: "Look for drift now",
		Long: `Make the periodic run now, for the named Workspaces or else the whole namespace.
Each follows its spec.refresh.mode: plan reports drift, and apply corrects it.`,
		Example: `  nigari refresh
  nigari refresh -A --detailed-exitcode
  nigari refresh network app`,
		ValidArgsFunction: a.CompletesAll(a.StoredNames),
		Args:              scope.CheckArgs,
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, names []string) error {
			var keys []manifest.Key
			for _, name := range names {
				keys = append(keys, a.Key(name))
			}
			if len(names) == 0 {
				objects, err := listObjects(ctx, e, manifest.KindWorkspace, scope.Namespace(a.App), scope.Selector.Selector)
				if err != nil {
					return err
				}
				for _, o := range objects {
					keys = append(keys, o.metadata.Key())
				}
			}
			if len(keys) == 0 {
				a.SayNone(manifest.KindWorkspace, &scope)
				return nil
			}
			work := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
				return e.Do(ctx, workspace.Work{Refresh: keys, NoDependents: alone, Full: full}, c)
			})
			return a.conclude(work, detailed)
		}),
	}
	scope.Declare(cmd)
	cmd.Flags().BoolVar(&alone, "no-dependents", false, "leave out the Workspaces that depend on those that are corrected")
	cmd.Flags().BoolVar(&full, "full", false, "make whole plans, even where the providers' answers could be compared with the last one's")
	declareDetailed(cmd, &detailed)
	a.Settings.DeclareParallelism(cmd)
	return cmd
}
