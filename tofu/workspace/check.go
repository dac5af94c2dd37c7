package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Check returns all the faults of a bundle as [manifest.Errors]: its own, and those that
// only the store can show, such as a reference to nothing. It writes nothing.
func (e *Engine) Check(ctx context.Context, b *Bundle) error {
	c := &checker{view: e.viewWith(b), faults: slices.Clone(b.Faults)}
	if len(b.Faults) == 0 {
		if invalid, ok := errors.AsType[manifest.Errors](b.Set.Validate()); ok {
			c.faults = invalid
		}
	}
	err := errors.Join(
		all(ctx, b.Set.Workspaces, c.workspace),
		all(ctx, b.Set.Providers, c.provider),
		all(ctx, b.Set.Secrets, c.secret),
		all(ctx, b.Set.RemoteStates, c.remoteState),
		all(ctx, b.Set.Namespaces, c.namespace),
	)
	// A malformed name, which is among the faults, is refused by the store too.
	if err != nil && len(c.faults) == 0 {
		return err
	}
	slices.SortFunc(c.faults, func(a, b *manifest.Error) int { return strings.Compare(a.Message, b.Message) })
	c.faults.Sort()
	return c.faults.Err()
}

type checker struct {
	view   *view
	mu     sync.Mutex
	faults manifest.Errors
}

// faulter is an object of any kind.
type faulter interface {
	Errorf(field, format string, args ...any) *manifest.Error
}

func (c *checker) fault(object faulter, field, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, object.Errorf(field, format, args...))
}

// unsupported refuses each field that is set, rather than ignore it.
func (c *checker) unsupported(object faulter, fields map[string]bool) {
	for field, set := range fields {
		if set {
			c.fault(object, field, "%s is not supported yet", field)
		}
	}
}

func (c *checker) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key, spec := ws.Metadata.Key(), ws.Spec
	c.unsupported(ws, map[string]bool{
		"spec.varFiles":         len(spec.VarFiles) > 0,
		"spec.lockFile":         spec.LockFile != "",
		"spec.stateFrom":        spec.StateFrom != "",
		"spec.movedFrom":        spec.MovedFrom != nil,
		"spec.pool":             spec.Pool != "",
		"spec.outputs.exportTo": spec.Outputs.ExportTo != "",
	})
	remote, err := c.view.remoteState(ctx, key)
	if remote != nil {
		c.fault(ws, "metadata.name", "a RemoteState has that name, and a reference could mean either")
	}
	return errors.Join(err,
		c.claim(ctx, ws, "spec.outputs.secretName", outputsSecret(ws), key.Name),
		c.snapshot(ctx, ws),
		c.references(ctx, ws, key, workspaceReferences(ws)))
}

func (c *checker) provider(ctx context.Context, p *manifest.Provider) error {
	c.unsupported(p, map[string]bool{"spec.credentials": p.Spec.Credentials.Helper != ""})
	return c.references(ctx, p, p.Metadata.Key(), providerReferences(p))
}

func (c *checker) secret(ctx context.Context, s *manifest.Secret) error {
	c.unsupported(s, map[string]bool{"from": len(s.From) > 0})
	return c.claim(ctx, s, "metadata.name", s.Metadata.Key(), "")
}

func (c *checker) remoteState(ctx context.Context, r *manifest.RemoteState) error {
	ws, err := load[intent](ctx, c.view.store, workspaceRef(r.Metadata.Key()))
	if ws != nil {
		c.fault(r, "metadata.name", "a Workspace has that name, and a reference could mean either")
	}
	return err
}

func (c *checker) namespace(_ context.Context, n *manifest.Namespace) error {
	c.unsupported(n, map[string]bool{
		"spec.secondPerson":  n.Spec.SecondPerson,
		"spec.allow.pools":   len(n.Spec.Allow.Pools) > 0,
		"spec.allow.helpers": len(n.Spec.Allow.Helpers) > 0,
	})
	return nil
}

func (c *checker) claim(ctx context.Context, object faulter, field string, key manifest.Key, owner string) error {
	stored, err := load[storedSecret](ctx, c.view.store, secretRef(key))
	if err != nil {
		return err
	}
	conflict, err := c.view.secretConflict(ctx, key, stored, owner)
	if conflict != "" {
		c.fault(object, field, "%s", conflict)
	}
	return err
}

// secretConflict says why a secret cannot go to that owner, or with none, to a user.
func (v *view) secretConflict(ctx context.Context, key manifest.Key, stored *storedSecret, owner string) (string, error) {
	stored, err := v.standingClaim(ctx, key, stored)
	switch {
	case stored == nil || stored.Owner == owner:
		return "", err
	case stored.Owner == "":
		return fmt.Sprintf("its outputs would overwrite the secret %s; set another outputs.secretName", key.Name), nil
	}
	return fmt.Sprintf("the secret %s holds the outputs of workspace %s", key.Name, stored.Owner), nil
}

// snapshot checks that a local module comes with the bundle, or is in the store.
func (c *checker) snapshot(ctx context.Context, ws *manifest.Workspace) error {
	module := ws.Spec.Module
	if !module.IsLocal() || c.view.bundle.Snapshots[module.Digest] != nil || len(c.view.bundle.Faults) > 0 {
		return nil
	}
	if module.Digest == "" {
		c.fault(ws, "spec.module.source", "%s is a path, and no snapshot of it came with the manifest", module.Source)
		return nil
	}
	has, err := c.view.hasBlob(ctx, snapshotBlob(ws.Metadata.Namespace, module.Digest))
	if err == nil && !has {
		c.fault(ws, "spec.module.digest", "no snapshot with that digest is stored; remove the digest to use %s as it is now", module.Source)
	}
	return err
}

func (c *checker) references(ctx context.Context, object faulter, from manifest.Key, refs []reference) error {
	v := c.view
	for _, ref := range refs {
		// Whether another tenant's Workspace exists is not for this one to learn.
		if ref.Key.Name == "" || ref.Key.Namespace != from.Namespace {
			continue
		}
		var found bool
		var err error
		switch ref.Kind {
		case manifest.KindProvider:
			var p *manifest.Provider
			p, err = v.provider(ctx, ref.Key)
			found = p != nil
		case manifest.KindSecret:
			var s *storedSecret
			s, err = v.secret(ctx, ref.Key)
			if found = s != nil; found && s.Secret != nil && ref.secretKey != "" && !hasKey(s.Secret, ref.secretKey) {
				c.fault(object, ref.field, "%s", noSuchKey(ref.Key.Name, ref.secretKey, s.Secret))
			}
		default:
			found, err = v.producerExists(ctx, ref.Key)
		}
		if err != nil {
			return err
		}
		if !found {
			c.fault(object, ref.field, "%v", v.missing(ctx, ref.Ref))
		}
	}
	return nil
}

func hasKey(s *manifest.Secret, key string) bool {
	_, data := s.Data[key]
	_, from := s.From[key]
	return data || from
}

func (v *view) producerExists(ctx context.Context, key manifest.Key) (bool, error) {
	if i, err := v.intent(ctx, key); i != nil || err != nil {
		return i != nil, err
	}
	remote, err := v.remoteState(ctx, key)
	return remote != nil, err
}

// missing is the error for an object that does not exist, with the nearest that does.
func (e *Engine) missing(ctx context.Context, ref Ref) error { return e.view().missing(ctx, ref) }

func (v *view) missing(ctx context.Context, ref Ref) error {
	place := Ref{ref.Kind, sibling(ref.Key, "")}
	names, _ := once(v, place.record()+"/", func() (*[]string, error) {
		var names []string
		if v.bundle != nil {
			for _, given := range v.bundle.Refs() {
				if given.Kind == ref.Kind && given.Key.Namespace == ref.Key.Namespace {
					names = append(names, given.Key.Name)
				}
			}
		}
		// The hint is a courtesy: a failure to list must not hide what is missing.
		stored, _ := v.keys(ctx, folder(ref.Kind), ref.Key.Namespace)
		for _, key := range stored {
			names = append(names, key.Name)
		}
		return &names, nil
	})
	where := ""
	if ns := ref.Key.Namespace; ns != "" && ns != manifest.DefaultNamespace {
		where = " in namespace " + ns
	}
	others := slices.DeleteFunc(slices.Clone(*names), func(name string) bool { return name == ref.Key.Name })
	return notFound("there is no %s %q%s%s", strings.ToLower(ref.Kind), ref.Key.Name, where, nearest.Hint(ref.Key.Name, others))
}
