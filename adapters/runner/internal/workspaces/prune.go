package workspaces

import (
	"context"
	"errors"
	"slices"

	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// confirmPruning asks about the stored Workspaces that match and that the files no longer
// hold, and returns them. Only those are then pruned, whatever is stored meanwhile.
func (a *commands) confirmPruning(ctx context.Context, e target.Target, files *manifest.Set, selector manifest.Selector) ([]manifest.Key, error) {
	var namespaces []string
	held := map[manifest.Key]bool{}
	for _, ws := range files.Workspaces {
		namespace := ws.Metadata.Namespace
		if whole := (manifest.Key{Namespace: namespace}); !held[whole] {
			held[whole], namespaces = true, append(namespaces, namespace)
		}
		held[ws.Metadata.Key()] = true
		if from := ws.Spec.MovedFrom; from != nil {
			held[manifest.Key{Namespace: namespace, Name: from.Name}] = true
		}
	}
	var leftovers []workspace.Ref
	for _, namespace := range namespaces {
		stored, err := e.List(ctx, manifest.KindWorkspace, namespace, selector)
		if err != nil {
			return nil, err
		}
		for _, ws := range stored.Workspaces {
			if key := ws.Metadata.Key(); !held[key] {
				leftovers = append(leftovers, workspace.Ref{Kind: manifest.KindWorkspace, Key: key})
			}
		}
	}
	deletions, err := deletable(ctx, e, leftovers)
	keys := []manifest.Key{}
	if len(deletions) == 0 || err != nil {
		return keys, err
	}
	for _, d := range deletions {
		keys = append(keys, d.Key)
	}
	a.Prompt.Screen.Say("These are no longer in the files:")
	return keys, a.confirmDeletions(ctx, deletions)
}

// deletable returns the deletions of those Workspaces that the engine does not refuse to delete.
// One refusal refuses a whole list, so it halves the list until it has found each.
func deletable(ctx context.Context, e target.Target, refs []workspace.Ref) ([]workspace.Deletion, error) {
	if len(refs) == 0 {
		return nil, nil
	}
	deletions, err := e.Deletions(ctx, refs)
	switch {
	case !errors.Is(err, workspace.ErrRefused):
		return slices.DeleteFunc(deletions, func(d workspace.Deletion) bool { return d.Resumed }), err
	case len(refs) == 1:
		return nil, nil
	}
	first, err := deletable(ctx, e, refs[:len(refs)/2])
	if err != nil {
		return nil, err
	}
	second, err := deletable(ctx, e, refs[len(refs)/2:])
	return append(first, second...), err
}
