package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Check returns all the faults of a bundle as [manifest.Errors]: its own, and those that
// only the store can show, such as a reference to nothing, which is [ErrNotFound].
// It writes nothing.
func (e *Engine) Check(ctx context.Context, b *Bundle) error {
	_, err := e.check(ctx, b)
	return err
}

// CheckModule fetches the module of a Workspace, stored or in b, as its next run would, and
// returns why it cannot. The bundle may be nil, and must have no faults. It writes nothing.
func (e *Engine) CheckModule(ctx context.Context, b *Bundle, key manifest.Key) error {
	v, err := e.viewWith(ctx, b)
	if err != nil {
		return err
	}
	i, err := v.desired(ctx, key)
	if i == nil {
		return cmp.Or(err, v.missing(ctx, workspaceRef(key)))
	}
	named, r := i.Workspace.Spec.Module, v.resolver(key)
	if err := r.pullSecret(ctx, named.PullSecretRef); err != nil {
		return err
	}
	_, err = v.module(ctx, &assessment{key: key, inputs: &r.inputs}, named)
	return err
}

// check also returns a view of the store as it would be with the bundle.
func (e *Engine) check(ctx context.Context, b *Bundle) (*view, error) {
	v, err := e.viewWith(ctx, b)
	if err != nil {
		return nil, err
	}
	b = v.bundle
	c := &checker{view: v, faults: slices.Clone(b.Faults)}
	if len(b.Faults) == 0 {
		if invalid, ok := errors.AsType[manifest.Errors](b.Set.Validate()); ok {
			c.faults = invalid
		}
	}
	c.adoptions()
	err = errors.Join(all(ctx, b.Set.Objects(), c.object), all(ctx, slices.Collect(maps.Keys(b.IfMatch)), c.precondition))
	// A malformed name, which is among the faults, is refused by the store too.
	if err != nil && len(c.faults) == 0 {
		return nil, err
	}
	slices.SortFunc(c.faults, func(a, b *manifest.Error) int { return strings.Compare(a.Message, b.Message) })
	c.faults.Sort()
	return v, c.faults.Err()
}

type checker struct {
	view   *view
	mu     sync.Mutex
	faults manifest.Errors
}

func (c *checker) fault(object manifest.Object, field, format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults = append(c.faults, object.Errorf(field, format, args...))
}

func (c *checker) object(ctx context.Context, o manifest.Object) error {
	k := kindOf(o)
	return errors.Join(k.check(ctx, c, o), c.references(ctx, o, RefOf(o).Key, k.references(o)))
}

func (c *checker) precondition(ctx context.Context, ref Ref) error {
	version, err := c.view.stored.version(ctx, ref)
	return cmp.Or(err, precondition(c.view.bundle, ref, version))
}

// url refuses one that the namespace does not allow.
func (c *checker) url(ctx context.Context, object manifest.Object, namespace, field, url string) error {
	rules, err := c.view.rules(ctx, namespace)
	if err == nil && isURL(url) && !c.view.allowsURL(rules, url) {
		c.fault(object, field, "%s: %v", field, errNotAllowed)
	}
	return err
}

// files checks that what a Workspace names on the caller's machine is at hand.
func (c *checker) files(ctx context.Context, ws *manifest.Workspace) error {
	key, spec, b := ws.Metadata.Key(), ws.Spec, c.view.bundle
	stored, err := c.view.stored.desired(ctx, key)
	_, given := b.Files[key]
	needed := len(spec.VarFiles) > 0 || spec.LockFile != "" || spec.StateFrom != "" && !isURL(spec.StateFrom)
	if needed && !given && len(b.Faults) == 0 && (stored == nil || !sameFiles(stored.Workspace.Spec, spec)) {
		c.fault(ws, "spec", "it names files in varFiles, lockFile or stateFrom, and their content did not come with it")
	}
	return err
}

// adoptions refuses one state for two Workspaces, which would fork it.
func (c *checker) adoptions() {
	b, adopter := c.view.bundle, map[string]manifest.Key{}
	for _, ws := range b.Set.Workspaces {
		key, from := ws.Metadata.Key(), ws.Spec.StateFrom
		if doc := b.Files[key].State; doc != nil {
			from = fmt.Sprintf("%x", sha256.Sum256(doc))
		} else if !isURL(from) {
			continue
		}
		if other, taken := adopter[from]; taken && other != key {
			c.fault(ws, "spec.stateFrom", "%s adopts the same state, and both would manage its resources", nameFrom(key.Namespace, other))
		}
		adopter[from] = key
	}
}

// rename checks both sides of one that this Workspace is part of.
func (c *checker) rename(ctx context.Context, ws *manifest.Workspace) error {
	key, v := ws.Metadata.Key(), c.view
	i, _ := v.desired(ctx, key)
	if i == nil {
		return nil
	}
	if i.MovingTo != "" {
		c.fault(ws, "metadata.name", "it is being renamed to %s; apply that manifest first", i.MovingTo)
	}
	if i.MovingFrom == "" {
		return nil
	}
	former, err := v.stored.desired(ctx, sibling(key, i.MovingFrom))
	if former == nil || former.MovingTo == key.Name {
		return err
	}
	record, err := getRecord(ctx, v.store, stateRecord(key))
	switch {
	case former.suspended() || former.Deleting != nil || former.MovingTo != "" || former.MovingFrom != "":
		c.fault(ws, "spec.movedFrom", "%s is suspended, or is being deleted or renamed", i.MovingFrom)
	case stateVersion(record) != 0:
		c.fault(ws, "spec.movedFrom", "it has a state of its own, which that of %s would replace", i.MovingFrom)
	}
	return err
}

func (c *checker) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key, spec := ws.Metadata.Key(), ws.Spec
	rules, err := c.view.rules(ctx, key.Namespace)
	if err != nil {
		return err
	}
	if spec.Pool != "" && !c.view.allows(rules.Allow.Pools, spec.Pool) {
		c.fault(ws, "spec.pool", "its namespace does not allow the pool %s; an admin can add it to allow.pools", spec.Pool)
	}
	remote, err := c.view.remoteState(ctx, key)
	if remote != nil {
		c.fault(ws, "metadata.name", "a RemoteState has that name, and a reference could mean either")
	}
	return errors.Join(err,
		c.claim(ctx, ws, "spec.outputs.secretName", outputsSecret(ws), key.Name),
		c.snapshot(ctx, ws),
		c.files(ctx, ws),
		c.rename(ctx, ws),
		c.url(ctx, ws, key.Namespace, "spec.stateFrom", spec.StateFrom),
		c.url(ctx, ws, key.Namespace, "spec.outputs.exportTo", spec.Outputs.ExportTo))
}

func (c *checker) secret(ctx context.Context, s *manifest.Secret) error {
	stored, err := lookup[storedSecret](ctx, c.view.stored, secretRef(s.Metadata.Key()))
	if err != nil {
		return err
	}
	for key, value := range s.Data {
		if value == nil && !stored.holds(key) {
			c.fault(s, "data."+key, "key %q has no value, as when a Secret is read back, and none is stored that it could keep", key)
		}
	}
	for key, from := range s.From {
		if from.URL == "" && len(c.view.bundle.Faults) == 0 {
			c.fault(s, "from."+key, "the value of %q is on the caller's machine, and did not come with it", key)
		}
		if err := c.url(ctx, s, s.Metadata.Namespace, "from."+key, from.URL); err != nil {
			return err
		}
	}
	return c.claim(ctx, s, "metadata.name", s.Metadata.Key(), "")
}

func (c *checker) claim(ctx context.Context, object manifest.Object, field string, key manifest.Key, owner string) error {
	stored, err := lookup[storedSecret](ctx, c.view.stored, secretRef(key))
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
	if !modsource.IsSnapshot(module.Source, module.Digest) || c.view.bundle.Snapshots[module.Digest] != nil || len(c.view.bundle.Faults) > 0 {
		return nil
	}
	if module.Digest == "" {
		c.fault(ws, "spec.module.source", "%s is a path, and no snapshot of it came with the manifest", module.Source)
		return nil
	}
	has, err := c.view.hasBlob(ctx, snapshotBlob(ws.Metadata.Namespace, module.Digest))
	if err != nil || has {
		return err
	}
	remedy := "remove the digest to use " + module.Source + " as it is now"
	if address, _ := modsource.Parse(module.Source); address.Kind != modsource.Path {
		remedy += ", or pin the remote module as " + address.String()
	}
	c.fault(ws, "spec.module.digest", "%w", notFound("no snapshot with that digest is stored; %s", remedy))
	return nil
}

func (c *checker) references(ctx context.Context, object manifest.Object, from manifest.Key, refs []reference) error {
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
			var p *storedProvider
			p, err = v.provider(ctx, ref.Key)
			found = p != nil
		case manifest.KindSecret:
			var s *storedSecret
			s, err = v.secret(ctx, ref.Key)
			found = s != nil
			if found && s.Secret != nil && ref.secretKey != "" && !hasKey(s.Secret, ref.secretKey) {
				c.fault(object, ref.field, "%s", noSuchKey(ref.Key.Name, ref.secretKey, s.Secret))
			}
		default:
			found, err = v.producerExists(ctx, ref.Key)
		}
		if err != nil {
			return err
		}
		if !found {
			c.fault(object, ref.field, "%w", v.missing(ctx, ref.Ref))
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
	if i, err := v.desired(ctx, key); i != nil || err != nil {
		return i != nil, err
	}
	remote, err := v.remoteState(ctx, key)
	return remote != nil, err
}
