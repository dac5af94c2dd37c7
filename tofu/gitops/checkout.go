package gitops

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// checkout is the manifests of one tree, each labelled as the Repository's.
type checkout struct {
	id      string // the tree and the path
	bundle  *workspace.Bundle
	objects map[string]owned
}

// load reads nothing outside the tree. What is wrong with the manifests is in the bundle's faults.
func (f *Follower) load(ctx context.Context, key manifest.Key, v view, tree string) (*checkout, error) {
	dir, err := os.MkdirTemp(v.mirror.Dir, "tree-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	export, err := v.mirror.Export(ctx, tree, dir)
	if err != nil {
		return nil, err
	}
	c := &checkout{id: tree + v.spec.Path, bundle: local.LoadFS(os.DirFS(dir), key.Namespace, path.Clean(v.spec.Path)), objects: map[string]owned{}}
	for _, link := range export.Escaping {
		c.bundle.Faults = append(c.bundle.Faults, &manifest.Error{File: link, Message: "this link leads outside the repository"})
	}
	for _, o := range c.bundle.Set.Objects() {
		h := manifest.HeaderOf(o)
		if h.Metadata.Labels == nil {
			h.Metadata.Labels = map[string]string{}
		}
		h.Metadata.Labels[manifest.LabelRepository], h.Metadata.Labels[manifest.LabelRepositoryNamespace] = key.Name, key.Namespace
		ref := workspace.Ref{Kind: h.Kind, Key: h.Metadata.Key()}
		var files workspace.Files
		if h.Kind == manifest.KindWorkspace {
			files = c.bundle.Files[ref.Key]
		}
		data, _ := json.Marshal([]any{o, files}) // it was read from a file
		c.objects[nameOf(ref)] = owned{Ref: ref, Digest: fmt.Sprintf("%.12x", f.engine.Store().MAC(data))}
	}
	return c, nil
}

// admit returns a checkout's faults as [manifest.Errors], with all that a Repository may not do among them.
func (f *Follower) admit(ctx context.Context, key manifest.Key, v view, c *checkout) error {
	all, err := f.engine.List(ctx, manifest.KindRepository, "", manifest.Selector{})
	if err != nil {
		return err
	}
	others, err := f.ownedByOthers(ctx, key, all.Repositories)
	if err != nil {
		return err
	}
	// With a Repository's token, the code of a pull request could approve that on the forge.
	credentials := map[manifest.Key]string{}
	for _, r := range all.Repositories {
		if r.Spec.SecretRef != nil {
			credentials[manifest.Key{Namespace: r.Metadata.Namespace, Name: r.Spec.SecretRef.Name}] = r.Metadata.Name
		}
	}
	faults := slices.Clone(c.bundle.Faults)
	for _, o := range c.bundle.Set.Objects() {
		h := manifest.HeaderOf(o)
		ref := workspace.Ref{Kind: h.Kind, Key: h.Metadata.Key()}
		refuse := func(field, format string, args ...any) { faults = append(faults, o.Errorf(field, format, args...)) }
		switch owner, taken := others[nameOf(ref)]; {
		case h.Kind == manifest.KindNamespace || h.Kind == manifest.KindRepository:
			refuse("kind", "a repository cannot hold a %s; an admin applies that, from a file outside spec.path", h.Kind)
		case !slices.Contains(v.namespaces, ref.Key.Namespace):
			refuse("metadata.namespace", "this repository may not write in the namespace %s; an admin can add %s to its allow.repositories", ref.Key.Namespace, key)
		case taken:
			refuse("metadata.name", "it belongs to the repository %s", owner)
		case h.Kind == manifest.KindSecret && credentials[ref.Key] != "":
			refuse("metadata.name", "it would replace the credentials of the repository %s", credentials[ref.Key])
		default:
			if err := f.options.Admit(ref.Key.Namespace); err != nil {
				refuse("metadata.namespace", "%v", err)
			}
			for _, secret := range referencesOf(o).secrets {
				if owner := credentials[secret]; owner != "" {
					refuse("spec", "the secret %s holds the credentials of the repository %s; give runs a Secret of their own", secret.Name, owner)
				}
			}
		}
		if ws, ok := o.(*manifest.Workspace); ok && ws.Spec.MovedFrom != nil {
			ref.Key.Name = ws.Spec.MovedFrom.Name
			if owner, taken := others[nameOf(ref)]; taken {
				refuse("spec.movedFrom", "%s belongs to the repository %s", ref.Key.Name, owner)
			}
		}
	}
	faults.Sort()
	return faults.Err()
}

// ownedByOthers returns the Repository of each object that another has in its files.
func (f *Follower) ownedByOthers(ctx context.Context, key manifest.Key, all []*manifest.Repository) (map[string]manifest.Key, error) {
	owners := map[string]manifest.Key{}
	for _, r := range all {
		other := r.Metadata.Key()
		if other == key {
			continue
		}
		var m memory
		if _, err := load(ctx, f.engine.Store(), memoryRecord(other), &m); err != nil {
			return nil, err
		}
		for name, o := range m.Owned {
			if o.Digest != "" {
				owners[name] = other
			}
		}
	}
	return owners, nil
}

// change is how a checkout differs from what a Repository owns.
type change struct {
	// altered names the objects to store, and removed are the Workspaces to prune.
	altered map[string]owned
	removed []manifest.Key
	creates bool
}

func (c *checkout) since(before map[string]owned, prune bool) change {
	d := change{altered: maps.Clone(c.objects)}
	maps.DeleteFunc(d.altered, func(name string, o owned) bool { return before[name] == o })
	for name := range d.altered {
		d.creates = d.creates || before[name].Digest == ""
	}
	renamed := map[manifest.Key]bool{}
	for _, ws := range c.bundle.Set.Workspaces {
		if from := ws.Spec.MovedFrom; from != nil {
			renamed[manifest.Key{Namespace: ws.Metadata.Namespace, Name: from.Name}] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if _, kept := c.objects[name]; prune && !kept && before[name].Kind == manifest.KindWorkspace && !renamed[before[name].Key] {
			d.removed = append(d.removed, before[name].Key)
		}
	}
	return d
}

func (d change) empty() bool { return len(d.altered)+len(d.removed) == 0 }

// work returns the least that makes a change. The engine adds the users and dependents of its objects.
func (c *checkout) work(key manifest.Key, d change) *workspace.ApplyWork {
	b := *c.bundle
	b.Set = c.subset(func(name string) bool { return d.altered[name].Digest != "" })
	w := &workspace.ApplyWork{Bundle: &b}
	if len(d.removed) == 0 {
		return w
	}
	w.Prune, w.PruneOnly = true, d.removed
	w.Selector, _ = manifest.ParseSelector(fmt.Sprintf("%s=%s,%s=%s", manifest.LabelRepository, key.Name, manifest.LabelRepositoryNamespace, key.Namespace))
	// To prune, the engine has to know all that stays. It gets their bare names, which the selector leaves
	// out: to store one again would lift the terms on which its last change waits.
	for _, ws := range c.bundle.Set.Workspaces {
		if ref := (workspace.Ref{Kind: ws.Kind, Key: ws.Metadata.Key()}); d.altered[nameOf(ref)].Digest == "" {
			name := manifest.Metadata{Namespace: ref.Key.Namespace, Name: ref.Key.Name}
			b.Set.Add(&manifest.Workspace{Kind: ws.Kind, Metadata: name, Spec: manifest.WorkspaceSpec{MovedFrom: ws.Spec.MovedFrom}})
		}
	}
	return w
}

// parents returns what the Workspaces with some keys depend on.
func (c *checkout) parents(among func(manifest.Key) bool) (parents []manifest.Key) {
	for _, ws := range c.bundle.Set.Workspaces {
		if among(ws.Metadata.Key()) {
			parents = append(parents, referencesOf(ws).parents...)
		}
	}
	return parents
}

func (c *checkout) subset(keep func(name string) bool) *manifest.Set {
	set := &manifest.Set{}
	set.Add(slices.DeleteFunc(c.bundle.Set.Objects(), func(o manifest.Object) bool {
		h := manifest.HeaderOf(o)
		return !keep(nameOf(workspace.Ref{Kind: h.Kind, Key: h.Metadata.Key()}))
	})...)
	return set
}

// isFault tells what is wrong with a commit from what is wrong with the machine.
func isFault(err error) bool {
	_, faulty := errors.AsType[manifest.Errors](err)
	return faulty || errors.Is(err, workspace.ErrRefused)
}
