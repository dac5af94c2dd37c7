package runner

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *app) refreshCommand() *cobra.Command {
	var scope scopeFlags
	var detailed, alone bool
	cmd := &cobra.Command{
		Use:   "refresh [NAME...]",
		Short: "Look for drift now",
		Long: `Make the periodic run now, for the named Workspaces or else the whole namespace.
Each follows its spec.refresh.mode: plan reports drift, and apply corrects it.`,
		Example: `  nigari refresh
  nigari refresh -A --detailed-exitcode
  nigari refresh network app`,
		ValidArgsFunction: a.completesAll(a.storedNames),
		Args:              scope.checkArgs,
		RunE: a.onStore(func(ctx context.Context, e engine, names []string) error {
			var keys []manifest.Key
			for _, name := range names {
				keys = append(keys, a.key(name))
			}
			if len(names) == 0 {
				objects, err := listObjects(ctx, e, manifest.KindWorkspace, scope.namespace(a), scope.selector.Selector)
				if err != nil {
					return err
				}
				for _, o := range objects {
					keys = append(keys, o.metadata.Key())
				}
			}
			if len(keys) == 0 {
				a.sayNone(manifest.KindWorkspace, &scope)
				return nil
			}
			work := a.follow(askNever, func(c workspace.Caller) (workspace.Report, error) {
				return e.Do(ctx, workspace.Work{Refresh: keys, NoDependents: alone}, c)
			})
			a.auditWork(ctx, e, "refresh", work)
			return a.conclude(ctx, e, work, detailed)
		}),
	}
	scope.declare(cmd)
	cmd.Flags().BoolVar(&alone, "no-dependents", false, "leave out the Workspaces that depend on those that are corrected")
	declareDetailed(cmd, &detailed)
	a.settings.declareParallelism(cmd)
	return cmd
}

// scopeFlags choose among stored objects.
type scopeFlags struct {
	everywhere bool
	selector   selectorFlag
}

func (s *scopeFlags) declare(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&s.everywhere, "all-namespaces", "A", false, "take every namespace")
	s.selector.declare(cmd)
}

func (s *scopeFlags) checkArgs(cmd *cobra.Command, names []string) error {
	if len(names) > 0 && (s.everywhere || !s.selector.Empty()) {
		return usageError(cmd, errors.New("give either names, or -l and -A"))
	}
	return checkNames(names...)
}

// namespace returns the namespace to list, which is empty for all.
func (s *scopeFlags) namespace(a *app) string {
	if s.everywhere {
		return ""
	}
	return a.settings.namespace
}

func (a *app) sayNone(kind string, s *scopeFlags) {
	text := "No " + kind + "s"
	if !s.selector.Empty() {
		text += " match " + s.selector.String()
	}
	if !s.everywhere && kind != manifest.KindNamespace {
		text += " in namespace " + a.settings.namespace + "; -A looks in all"
	}
	a.err.Say("%s.", text)
}
