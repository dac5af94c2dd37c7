package catalog

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// repositoryKind keeps a Repository's status in its record, where storing its manifest leaves it alone.
type repositoryKind struct {
	plain[manifest.Repository, *manifest.Repository]
}

func (repositoryKind) references(o manifest.Object) []reference {
	r := o.(*manifest.Repository)
	if r.Spec.SecretRef == nil {
		return nil
	}
	return []reference{{Ref: records.SecretRef(records.Sibling(r.Metadata.Key(), r.Spec.SecretRef.Name)), field: "spec.secretRef"}}
}

func (repositoryKind) guards(ctx context.Context, v *View, ref model.Ref) (map[string]string, error) {
	r, err := lookup[manifest.Repository](ctx, v, ref)
	if r == nil {
		return nil, err
	}
	guards := map[string]string{}
	addGuards(guards, "", map[string]any{"prune": r.Spec.Prune, "pullRequests": r.Spec.PullRequests})
	return guards, nil
}

func (repositoryKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	r := o.(*manifest.Repository)
	return c.url(ctx, r, r.Metadata.Namespace, "spec.url", withoutUser(r.Spec.URL))
}

// withoutUser drops the user of an ssh:// URL, which no pattern could list.
func withoutUser(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	u.User = nil
	return u.String()
}

func (repositoryKind) put(ctx context.Context, w *Writer, o manifest.Object) error {
	return replace(ctx, w, model.RefOf(o), func(old *manifest.Repository) (*manifest.Repository, error) {
		next := *o.(*manifest.Repository)
		if next.Status = (manifest.RepositoryStatus{}); old != nil {
			next.Status = old.Status
		}
		return &next, nil
	})
}

// RepositoryAccess carries out the engine's method of that name, whose comment has the contract.
func (v *View) RepositoryAccess(ctx context.Context, r *manifest.Repository) (*model.RepositoryAccess, error) {
	key := r.Metadata.Key()
	rules, err := v.Rules(ctx, key.Namespace)
	if err != nil {
		return nil, err
	} else if !v.Catalog.AllowsURL(rules, withoutUser(r.Spec.URL)) {
		return nil, phrase.Refused("%v", ErrNotAllowed)
	}
	access := &model.RepositoryAccess{Secret: map[string]string{}, Namespaces: []string{key.Namespace}}
	if ref := r.Spec.SecretRef; ref != nil {
		s, err := v.Secret(ctx, records.Sibling(key, ref.Name))
		if err != nil {
			return nil, err
		} else if s == nil || s.Secret == nil {
			return nil, phrase.NotFound("there is no secret %s", ref.Name)
		}
		for _, name := range KeysOf(s.Secret) {
			if access.Secret[name], err = v.secretText(ctx, key, rules, manifest.SecretKeyRef{Name: ref.Name, Key: name}); err != nil {
				return nil, err
			}
		}
	}
	others, err := v.DB.Keys(ctx, manifest.Plural(manifest.KindNamespace), "")
	for _, other := range others {
		if admitted, err := v.admits(ctx, other.Name, key); err != nil {
			return nil, err
		} else if admitted && other.Name != key.Namespace {
			access.Namespaces = append(access.Namespaces, other.Name)
		}
	}
	return access, err
}

func (v *View) admits(ctx context.Context, namespace string, repository manifest.Key) (bool, error) {
	rules, err := v.Rules(ctx, namespace)
	return namespace == repository.Namespace || slices.Contains(rules.Allow.Repositories, repository.String()), err
}

// Owner returns the Repository that an object's labels name, if that exists and may write there.
func (v *View) Owner(ctx context.Context, m manifest.Metadata) (*manifest.Repository, error) {
	key, owned := m.Owner()
	if !owned {
		return nil, nil
	}
	if admitted, err := v.admits(ctx, m.Namespace, key); !admitted || err != nil {
		return nil, err
	}
	return lookup[manifest.Repository](ctx, v, model.Ref{Kind: manifest.KindRepository, Key: key})
}

// Undone warns, by namespace, of the objects among some of the view's bundle that a Repository owns.
func (v *View) Undone(ctx context.Context, altered map[model.Ref]bool) (map[string][]string, error) {
	warnings := map[string][]string{}
	for _, ref := range v.Bundle.Refs() {
		if !altered[ref] {
			continue
		}
		metadata, err := v.Stored.metadata(ctx, ref)
		if err != nil {
			return nil, err
		}
		owner, err := v.Stored.Owner(ctx, metadata)
		if err != nil {
			return nil, err
		} else if owner != nil {
			warnings[ref.Key.Namespace] = append(warnings[ref.Key.Namespace], fmt.Sprintf(
				"%s belongs to the repository %s, which will undo this; change it there", ref, phrase.NameFrom(ref.Key.Namespace, owner.Metadata.Key())))
		}
	}
	return warnings, nil
}

// metadata is zero if there is no such object.
func (v *View) metadata(ctx context.Context, ref model.Ref) (manifest.Metadata, error) {
	if ref.Kind == manifest.KindWorkspace { // whose status would cost a read
		i, err := v.Desired(ctx, ref.Key)
		if i == nil {
			return manifest.Metadata{}, err
		}
		return i.Workspace.Metadata, nil
	}
	k, _ := kindNamed(ref.Kind) // it is that of an object
	o, err := k.shown(ctx, v, ref, manifest.Selector{})
	if o == nil {
		return manifest.Metadata{}, err
	}
	return *manifest.HeaderOf(o).Metadata, nil
}
