package catalog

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
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Check also returns a view of the store as it would be with the bundle.
func (c *Catalog) Check(ctx context.Context, b *model.Bundle) (*View, error) {
	v, err := c.ViewWith(ctx, b)
	if err != nil {
		return nil, err
	}
	return v, v.faults(ctx)
}

// faults checks the view's bundle.
func (v *View) faults(ctx context.Context) error {
	b := v.Bundle
	c := &checker{view: v, faults: slices.Clone(b.Faults)}
	if len(b.Faults) == 0 {
		if invalid, ok := errors.AsType[manifest.Errors](b.Set.Validate()); ok {
			c.faults = invalid
		}
	}
	c.adoptions()
	err := errors.Join(async.All(ctx, b.Set.Objects(), c.object), async.All(ctx, slices.Collect(maps.Keys(b.IfMatch)), c.precondition))
	// A malformed name, which is among the faults, is refused by the store too.
	if err != nil && len(c.faults) == 0 {
		return err
	}
	slices.SortFunc(c.faults, func(a, b *manifest.Error) int { return strings.Compare(a.Message, b.Message) })
	c.faults.Sort()
	return c.faults.Err()
}

type checker struct {
	view   *View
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
	return errors.Join(k.check(ctx, c, o), c.references(ctx, o, model.RefOf(o).Key, k.references(o)))
}

func (c *checker) precondition(ctx context.Context, ref model.Ref) error {
	version, err := c.view.Stored.Version(ctx, ref)
	return cmp.Or(err, precondition(c.view.Bundle, ref, version))
}

// url refuses one that the namespace does not allow.
func (c *checker) url(ctx context.Context, object manifest.Object, namespace, field, url string) error {
	rules, err := c.view.Rules(ctx, namespace)
	if err == nil && IsURL(url) && !c.view.Catalog.AllowsURL(rules, url) {
		c.fault(object, field, "%s: %v", field, ErrNotAllowed)
	}
	return err
}

// files checks that what a Workspace names on the caller's machine is at hand.
func (c *checker) files(ctx context.Context, ws *manifest.Workspace) error {
	key, spec, b := ws.Metadata.Key(), ws.Spec, c.view.Bundle
	stored, err := c.view.Stored.Desired(ctx, key)
	_, given := b.Files[key]
	needed := len(spec.VarFiles) > 0 || spec.LockFile != "" || spec.StateFrom != "" && !IsURL(spec.StateFrom)
	if needed && !given && len(b.Faults) == 0 && (stored == nil || !sameFiles(stored.Workspace.Spec, spec)) {
		c.fault(ws, "spec", "it names files in varFiles, lockFile or stateFrom, and their content did not come with it")
	}
	return err
}

// adoptions refuses one state for two Workspaces, which would fork it.
func (c *checker) adoptions() {
	b, adopter := c.view.Bundle, map[string]manifest.Key{}
	for _, ws := range b.Set.Workspaces {
		key, from := ws.Metadata.Key(), ws.Spec.StateFrom
		if doc := b.Files[key].State; doc != nil {
			from = fmt.Sprintf("%x", sha256.Sum256(doc))
		} else if !IsURL(from) {
			continue
		}
		if other, taken := adopter[from]; taken && other != key {
			c.fault(ws, "spec.stateFrom", "%s adopts the same state, and both would manage its resources", phrase.NameFrom(key.Namespace, other))
		}
		adopter[from] = key
	}
}

// rename checks both sides of one that this Workspace is part of.
func (c *checker) rename(ctx context.Context, ws *manifest.Workspace) error {
	key, v := ws.Metadata.Key(), c.view
	i, _ := v.Desired(ctx, key)
	if i == nil {
		return nil
	}
	if i.MovingTo != "" {
		c.fault(ws, "metadata.name", "it is being renamed to %s; apply that manifest first", i.MovingTo)
	}
	if i.MovingFrom == "" {
		return nil
	}
	former, err := v.Stored.Desired(ctx, records.Sibling(key, i.MovingFrom))
	if former == nil || former.MovingTo == key.Name {
		return err
	}
	record, err := records.GetRecord(ctx, v.DB.Store, records.StateRecord(key))
	switch {
	case former.IsSuspended() || former.Deleting != nil || former.MovingTo != "" || former.MovingFrom != "":
		c.fault(ws, "spec.movedFrom", "%s is suspended, or is being deleted or renamed", i.MovingFrom)
	case records.StateVersion(record) != 0:
		c.fault(ws, "spec.movedFrom", "it has a state of its own, which that of %s would replace", i.MovingFrom)
	}
	return err
}

func (c *checker) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key, spec := ws.Metadata.Key(), ws.Spec
	rules, err := c.view.Rules(ctx, key.Namespace)
	if err != nil {
		return err
	}
	if spec.Pool != "" && !c.view.Catalog.Allows(rules.Allow.Pools, spec.Pool) {
		c.fault(ws, "spec.pool", "its namespace does not allow the pool %s; an admin can add it to allow.pools", spec.Pool)
	}
	remote, err := c.view.RemoteState(ctx, key)
	if remote != nil {
		c.fault(ws, "metadata.name", "a RemoteState has that name, and a reference could mean either")
	}
	return errors.Join(err,
		c.claim(ctx, ws, "spec.outputs.secretName", records.OutputsSecret(ws), key.Name),
		c.snapshot(ctx, ws),
		c.files(ctx, ws),
		c.rename(ctx, ws),
		c.url(ctx, ws, key.Namespace, "spec.stateFrom", spec.StateFrom),
		c.url(ctx, ws, key.Namespace, "spec.outputs.exportTo", spec.Outputs.ExportTo))
}

func (c *checker) claim(ctx context.Context, object manifest.Object, field string, key manifest.Key, owner string) error {
	stored, err := lookup[records.Secret](ctx, c.view.Stored, records.SecretRef(key))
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
func (v *View) secretConflict(ctx context.Context, key manifest.Key, stored *records.Secret, owner string) (string, error) {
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
	if !modsource.IsSnapshot(module.Source, module.Digest) || c.view.Bundle.Snapshots[module.Digest] != nil || len(c.view.Bundle.Faults) > 0 {
		return nil
	}
	if module.Digest == "" {
		c.fault(ws, "spec.module.source", "%s is a path, and no snapshot of it came with the manifest", module.Source)
		return nil
	}
	has, err := c.view.DB.HasBlob(ctx, records.SnapshotBlob(ws.Metadata.Namespace, module.Digest))
	if err != nil || has {
		return err
	}
	remedy := "remove the digest to use " + module.Source + " as it is now"
	if address, _ := modsource.Parse(module.Source); address.Kind != modsource.Path {
		remedy += ", or pin the remote module as " + address.String()
	}
	c.fault(ws, "spec.module.digest", "%w", phrase.NotFound("no snapshot with that digest is stored; %s", remedy))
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
			var p *records.Provider
			p, err = v.Provider(ctx, ref.Key)
			found = p != nil
		case manifest.KindSecret:
			var s *records.Secret
			s, err = v.Secret(ctx, ref.Key)
			found = s != nil
			if found && s.Secret != nil && ref.secretKey != "" && !hasKey(s.Secret, ref.secretKey) {
				c.fault(object, ref.field, "%s", NoSuchKey(ref.Key.Name, ref.secretKey, s.Secret))
			}
		default:
			found, err = v.producerExists(ctx, ref.Key)
		}
		if err != nil {
			return err
		}
		if !found {
			c.fault(object, ref.field, "%w", v.Missing(ctx, ref.Ref))
		}
	}
	return nil
}

func (v *View) producerExists(ctx context.Context, key manifest.Key) (bool, error) {
	if i, err := v.Desired(ctx, key); i != nil || err != nil {
		return i != nil, err
	}
	remote, err := v.RemoteState(ctx, key)
	return remote != nil, err
}
