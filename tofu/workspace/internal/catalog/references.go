package catalog

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// reference is a place in a manifest that names another object. One of kind Workspace
// may name a RemoteState.
type reference struct {
	model.Ref
	field     string
	secretKey string
}

func toSecret(from manifest.Key, field string, ref *manifest.SecretKeyRef) reference {
	return reference{records.SecretRef(records.Sibling(from, ref.Name)), field, ref.Key}
}

func expressionReferences(from manifest.Key, expressions map[string]string) (refs []reference) {
	names, found := expr.References(expressions)
	for i, r := range found {
		ref := reference{Ref: records.WorkspaceRef(manifest.ParseKey(r.Name, from.Namespace)), field: "spec.expressions." + names[i]}
		if r.Root == expr.Secrets {
			ref = toSecret(from, ref.field, &manifest.SecretKeyRef{Name: r.Name, Key: r.Key})
		}
		if (r.Root == expr.Secrets || r.Root == expr.Outputs) && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

// Uses returns the objects that a Workspace reads, itself or through its Providers and
// the outputs secrets of others. Those of kind Workspace are its parents. A Workspace
// of another namespace that shares nothing with it is none, so that a stranger can
// neither wait on it nor hold up its deletion.
func (v *View) Uses(ctx context.Context, i *records.Desired) ([]model.Ref, error) {
	return v.uses(ctx, i, i.Deleting == nil)
}

// uses is [View.Uses], with or without those that spec.after names.
func (v *View) uses(ctx context.Context, i *records.Desired, twins bool) ([]model.Ref, error) {
	key, todo := i.Workspace.Metadata.Key(), workspaceReferences(i.Workspace)
	for _, twin := range i.Workspace.Spec.After {
		if twins {
			todo = append(todo, reference{Ref: records.WorkspaceRef(records.Sibling(key, twin.Name))})
		}
	}
	for _, parent := range i.Reads {
		todo = append(todo, reference{Ref: records.WorkspaceRef(parent)})
	}
	var used []model.Ref
	for ; len(todo) > 0; todo = todo[1:] {
		switch ref := todo[0].Ref; ref.Kind {
		case manifest.KindProvider:
			p, err := v.Provider(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			used = append(used, ref)
			if p != nil {
				todo = append(todo, providerReferences(p.Provider)...)
			}
		case manifest.KindSecret:
			s, err := v.Secret(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			used = append(used, ref)
			if s != nil && s.Owner != "" {
				used = append(used, records.WorkspaceRef(records.Sibling(key, s.Owner)))
			}
		default:
			parent, err := v.Desired(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			if parent == nil || !visible(parent.Workspace.Sharing(), Identity(key)) {
				ref.Kind = manifest.KindRemoteState // no parent, but a change of that name may make it one
			}
			used = append(used, ref)
		}
	}
	return used, nil
}

// visible reports whether a reader may know that a producer exists.
func visible(sharing auth.Sharing, to auth.Identity) bool {
	return sharing.Namespace == to.Namespace || sharing.Admits(to)
}

// Identity returns a Workspace as a reader of outputs.
func Identity(key manifest.Key) auth.Identity {
	return auth.Identity{Kind: auth.Workspace, Namespace: key.Namespace, Name: key.Name}
}

// ParentsAmong returns the Workspaces among the objects that one uses.
func ParentsAmong(used []model.Ref) []manifest.Key {
	var parents []manifest.Key
	for _, ref := range used {
		if ref.Kind == manifest.KindWorkspace {
			parents = append(parents, ref.Key)
		}
	}
	return parents
}
