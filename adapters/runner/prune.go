package runner

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// confirmPruning asks about the stored Workspaces that match and that the files no longer
// hold, and returns them. Only those are then pruned, whatever is stored meanwhile.
func (a *app) confirmPruning(ctx context.Context, e engine, files *manifest.Set, selector manifest.Selector) ([]manifest.Key, error) {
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
	keys := []manifest.Key{}
	var deletions []workspace.Deletion
	for _, namespace := range namespaces {
		stored, err := e.List(ctx, manifest.KindWorkspace, namespace, selector)
		if err != nil {
			return nil, err
		}
		for _, ws := range stored.Workspaces {
			if key := ws.Metadata.Key(); !held[key] && !ws.Spec.DeletionProtection {
				keys = append(keys, key)
				deletions = append(deletions, workspace.Deletion{Ref: workspace.Ref{Kind: manifest.KindWorkspace, Key: key}, Policy: ws.Spec.DeletionPolicy})
			}
		}
	}
	if len(deletions) == 0 {
		return keys, nil
	}
	a.prompt.Screen.Say("These are no longer in the files:")
	return keys, a.confirmDeletions(ctx, deletions)
}
