package workspaces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (a *commands) deleteCommand() *cobra.Command {
	var files []string
	var kind session.KindFlag
	var selector session.SelectorFlag
	var yes bool
	cmd := &cobra.Command{
		Use:   "delete (NAME... | -l SELECTOR | -f PATH...)",
		Short: "Delete Workspaces, children first, or other objects",
		Long: `Delete Workspaces, children first, or other objects.

A Workspace's spec.deletionPolicy says what becomes of its resources. Orphan, the default,
leaves them and keeps a copy of the state. Destroy destroys them, through the approval gate.
"nigari plan --destroy" shows what that would come to.`,
		Example: `  nigari delete app
  nigari delete -l env=preview-17
  nigari delete -f infra/ --yes
  nigari delete --kind secret api-token`,
		ValidArgsFunction: a.CompletesAll(a.StoredNames),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(files) > 0 && cmd.Flags().Changed("kind") {
				return session.UsageError(cmd, errors.New("--kind goes with names, not with -f"))
			}
			return checkDoomed(cmd, files, args, selector.Selector)
		},
		RunE: a.OnTarget(func(ctx context.Context, e target.Target, args []string) error {
			refs, err := a.doomed(ctx, e, string(kind), files, args, selector.Selector)
			if err != nil {
				return err
			}
			deletions, err := e.Deletions(ctx, refs)
			if err != nil {
				return err
			}
			ask := askNever
			if !yes {
				if err := a.confirmDeletions(ctx, deletions); err != nil {
					return err
				}
				ask = askRequired
			}
			work := a.follow(ask, func(c workspace.Caller) (workspace.Report, error) {
				return e.Do(ctx, workspace.Work{Delete: refs, Confirmed: !yes}, c)
			})
			if work.err == nil {
				a.sayOthersDeleted(ctx, e, deletions)
			}
			if len(work.report) == 0 {
				return work.err
			}
			return a.conclude(work, false)
		}),
	}
	session.DeclareFiles(cmd, &files)
	kind.Declare(cmd)
	selector.Declare(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask; a destroy that needs approval still waits for it")
	a.Settings.DeclareParallelism(cmd)
	return cmd
}

// checkDoomed checks the arguments of [commands.doomed].
func checkDoomed(cmd *cobra.Command, files, args []string, selector manifest.Selector) error {
	switch {
	case len(files) > 0:
		return nil
	case len(args) == 0 && selector.Empty():
		return session.UsageError(cmd, errors.New("name what to delete, choose it with -l, or give its manifests with -f"))
	case len(args) > 0 && !selector.Empty():
		return session.UsageError(cmd, errors.New("give either names, or -l"))
	}
	return session.CheckNames(args...)
}

// doomed returns what is to be deleted: the objects of the files that match or, with no files, the
// stored ones that are named or match. A file may be deleted twice, but a name that is not there is a slip.
func (a *commands) doomed(ctx context.Context, e target.Target, kind string, files, args []string, selector manifest.Selector) (refs []workspace.Ref, _ error) {
	scope := &session.ScopeFlags{Selector: session.SelectorFlag{Selector: selector}}
	if len(files) == 0 {
		objects, err := a.findObjects(ctx, e, kind, args, scope)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			refs = append(refs, workspace.Ref{Kind: kind, Key: o.metadata.Key()})
		}
	} else {
		// Only the names matter: a module's folder may be gone by now.
		paths, o := append(files, args...), manifest.Options{Namespace: a.Settings.Namespace}
		if slices.Contains(paths, "-") {
			o.Stdin = a.Stdin(ctx)
		}
		set, err := manifest.Load(paths, o)
		if err != nil {
			return nil, err
		}
		for _, o := range set.Objects() {
			if h := manifest.HeaderOf(o); selector.Matches(h.Metadata.Labels) {
				refs = append(refs, workspace.Ref{Kind: h.Kind, Key: h.Metadata.Key()})
			}
		}
	}
	if len(refs) == 0 && !selector.Empty() {
		return nil, fmt.Errorf("nothing matches %s", selector)
	}
	return refs, nil
}

func (a *commands) confirmDeletions(ctx context.Context, deletions []workspace.Deletion) error {
	var rows [][]terminal.Cell
	for _, d := range deletions {
		row := terminal.Row(d.Kind, a.Name(d.Key), "")
		switch {
		case d.Kind != manifest.KindWorkspace:
		case d.Policy == manifest.DeletionDestroy:
			row[2] = terminal.Cell{Text: "will be destroyed", Style: terminal.Red}
		default:
			row[2].Text = "will be left as they are"
		}
		if d.Resumed {
			row[2].Text += ", as was asked earlier"
		}
		rows = append(rows, row)
	}
	header := []string{"KIND", "NAME", "ITS RESOURCES"}
	if a.Prompt == nil {
		a.Err.Table(header, rows)
		return errors.New("nothing was deleted: there is no terminal to ask on, so confirm with --yes")
	}
	a.Prompt.Screen.Table(header, rows)
	a.Prompt.Screen.Print("\n")
	answer, err := a.Prompt.Ask(ctx, "Delete "+words.Count(len(rows), "object")+"?", "yes", "no")
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer != "yes" {
		a.Err.Say("Nothing was deleted.")
		return session.ExitFailed
	}
	a.Prompt.Screen.Print("\n")
	return nil
}

// sayOthersDeleted accounts for the objects that a report leaves out. One stays while a
// Workspace that needs it does.
func (a *commands) sayOthersDeleted(ctx context.Context, e target.Target, deletions []workspace.Deletion) {
	remaining := map[workspace.Ref]bool{}
	listed := map[string]bool{manifest.KindWorkspace: true}
	for _, d := range deletions {
		if !listed[d.Kind] {
			listed[d.Kind] = true
			objects, err := listObjects(ctx, e, d.Kind, "", manifest.Selector{})
			if err != nil {
				return
			}
			for _, o := range objects {
				remaining[workspace.Ref{Kind: d.Kind, Key: o.metadata.Key()}] = true
			}
		}
		switch {
		case d.Kind == manifest.KindWorkspace:
		case remaining[d.Ref]:
			a.Out.Say("Kept %s %s for now: it goes once the Workspaces that are being deleted have.", d.Kind, a.Name(d.Key))
		default:
			a.Out.Say("Deleted %s %s.", d.Kind, a.Name(d.Key))
		}
	}
}
