package catalog

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

type namespaceKind struct {
	plain[manifest.Namespace, *manifest.Namespace]
}

// guards are all its rules. A namespace that has Workspaces and no Namespace has no rules, which a
// new one then changes.
func (namespaceKind) guards(ctx context.Context, v *View, ref model.Ref) (map[string]string, error) {
	n, err := lookup[manifest.Namespace](ctx, v, ref)
	if err != nil {
		return nil, err
	}
	guards := map[string]string{}
	if n != nil {
		addGuards(guards, "", n.Spec)
		return guards, nil
	}
	ruled, err := v.DB.KeysAfter(ctx, manifest.Plural(manifest.KindWorkspace), ref.Key.Name, "", 1)
	if len(ruled) == 0 {
		return nil, err
	}
	return guards, nil
}

func (namespaceKind) refuseDeletion(_ context.Context, f *Fleet, ref model.Ref, others []model.Ref) error {
	for key := range f.Desired {
		if key.Namespace == ref.Key.Name && !slices.Contains(others, records.WorkspaceRef(key)) {
			return phrase.Refused("%s still sets the rules for workspace %s", ref, key.Name)
		}
	}
	return nil
}
