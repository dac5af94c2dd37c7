package workspace

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// reference is a place in a manifest that names another object. One of kind Workspace
// may name a RemoteState.
type reference struct {
	Ref
	field     string
	secretKey string
}

func toSecret(from manifest.Key, field string, ref *manifest.SecretKeyRef) reference {
	return reference{secretRef(sibling(from, ref.Name)), field, ref.Key}
}

func workspaceReferences(ws *manifest.Workspace) []reference {
	key, spec := ws.Metadata.Key(), ws.Spec
	var refs []reference
	if pull := spec.Module.PullSecretRef; pull != nil {
		refs = append(refs, reference{Ref: secretRef(sibling(key, pull.Name)), field: "spec.module.pullSecretRef"})
	}
	for i, p := range spec.Providers {
		refs = append(refs, reference{Ref: Ref{manifest.KindProvider, sibling(key, p.Name)}, field: fmt.Sprintf("spec.providers[%d]", i)})
	}
	for i, parent := range spec.DependsOn {
		refs = append(refs, reference{Ref: workspaceRef(parent.Key(key.Namespace)), field: fmt.Sprintf("spec.dependsOn[%d]", i)})
	}
	for i, from := range spec.VarsFrom {
		if ref := from.WorkspaceOutputRef; ref != nil {
			refs = append(refs, reference{Ref: workspaceRef(ref.Key(key.Namespace)), field: fmt.Sprintf("spec.varsFrom[%d].workspaceOutputRef", i)})
		} else if from.SecretRef != nil {
			refs = append(refs, toSecret(key, fmt.Sprintf("spec.varsFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	for i, imp := range spec.Imports {
		if imp.IDFrom != nil && imp.IDFrom.SecretRef != nil {
			refs = append(refs, toSecret(key, fmt.Sprintf("spec.imports[%d].idFrom.secretRef", i), imp.IDFrom.SecretRef))
		}
	}
	return refs
}

func providerReferences(p *manifest.Provider) []reference {
	var refs []reference
	for i, from := range p.Spec.ConfigFrom {
		if from.SecretRef != nil {
			refs = append(refs, toSecret(p.Metadata.Key(), fmt.Sprintf("spec.configFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	for i, from := range p.Spec.EnvFrom {
		if from.SecretRef != nil {
			refs = append(refs, toSecret(p.Metadata.Key(), fmt.Sprintf("spec.envFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	return refs
}

// uses returns the objects that a Workspace reads, itself or through its Providers and
// the outputs secrets of others. Those of kind Workspace are its parents. A Workspace
// of another namespace that shares nothing with it is none, so that a stranger can
// neither wait on it nor hold up its deletion.
func (v *view) uses(ctx context.Context, i *desired) ([]Ref, error) {
	key, todo := i.Workspace.Metadata.Key(), workspaceReferences(i.Workspace)
	for _, parent := range i.Reads {
		todo = append(todo, reference{Ref: workspaceRef(parent)})
	}
	var used []Ref
	for ; len(todo) > 0; todo = todo[1:] {
		switch ref := todo[0].Ref; ref.Kind {
		case manifest.KindProvider:
			p, err := v.provider(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			used = append(used, ref)
			if p != nil {
				todo = append(todo, providerReferences(p.Provider)...)
			}
		case manifest.KindSecret:
			s, err := v.secret(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			used = append(used, ref)
			if s != nil && s.Owner != "" {
				used = append(used, workspaceRef(sibling(key, s.Owner)))
			}
		default:
			parent, err := v.desired(ctx, ref.Key)
			if err != nil {
				return nil, err
			}
			if parent == nil || !visible(parent.Workspace.Sharing(), identity(key)) {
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

func identity(key manifest.Key) auth.Identity {
	return auth.Identity{Kind: auth.Workspace, Namespace: key.Namespace, Name: key.Name}
}

func parentsAmong(used []Ref) []manifest.Key {
	var parents []manifest.Key
	for _, ref := range used {
		if ref.Kind == manifest.KindWorkspace {
			parents = append(parents, ref.Key)
		}
	}
	return parents
}
