package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// OrEmpty returns a bundle that has a Set, in the place of one that is nil or has none.
func OrEmpty(b *model.Bundle) *model.Bundle {
	if b != nil && b.Set != nil {
		return b
	}
	empty := *cmp.Or(b, &model.Bundle{})
	empty.Set = &manifest.Set{}
	return &empty
}

// ErrNilObject refuses a bundle that was built in Go with a nil in one of its lists.
var ErrNilObject = phrase.Refused("a bundle's object is nil")

// ViewWith shows the store as it would be once b is stored.
func (c *Catalog) ViewWith(ctx context.Context, b *model.Bundle) (*View, error) {
	b = OrEmpty(b)
	if slices.Contains(b.Set.Objects(), nil) {
		return nil, ErrNilObject
	}
	v := &View{DB: c.DB, Catalog: c, Bundle: b, Stored: c.View()}
	// The view keeps ctx for what it reads later, so it must not be that of the group.
	return v, inKindOrder(ctx, b.Set, func(_ context.Context, k kind, o manifest.Object) error { return k.overlay(ctx, v, o) })
}

// desiredOver returns what storing ws makes of a desired state, which may be nil. It calls off a
// deletion that has not taken place, and lifts no suspension.
func desiredOver(b *model.Bundle, old *records.Desired, ws *manifest.Workspace) *records.Desired {
	next, stored := records.Desired{}, *ws
	stored.Status, stored.Metadata.Generation = manifest.Status{}, 0
	if old != nil {
		next, stored.Metadata.Generation = *old, old.Workspace.Metadata.Generation
	}
	if files, given := b.Files[ws.Metadata.Key()]; given || old == nil || !sameFiles(old.Workspace.Spec, ws.Spec) {
		next.Files, next.StateFile = model.Files{Vars: files.Vars, Spellings: files.Spellings, LockFile: files.LockFile}, records.SourceOf(files.State)
		next.LocalStates = files.LocalStates
	}
	d := digest.New()
	d.Text(digest.SpecDigest(ws))
	d.JSON(next.Files)
	d.JSON(next.StateFile)
	next.Workspace, next.Spec, next.Source = &stored, d.Plain(), b.Source
	next.Places = records.PlacesOf(ws, ws.Spec.Expressions)
	next.CallOffDeletion()
	if old == nil || next.Spec != old.Spec || ws.Spec.Suspend != old.Workspace.Spec.Suspend {
		stored.Metadata.Generation++
	}
	return &next
}

func sameFiles(a, b manifest.WorkspaceSpec) bool {
	return slices.Equal(a.VarFiles, b.VarFiles) && a.LockFile == b.LockFile && a.StateFrom == b.StateFrom
}

// A rename goes in steps, each of which can be repeated:
//
//  1. The former manifest gets MovingTo, and no longer runs.
//  2. The new one is stored with MovingFrom, and does nothing else until that is gone.
//  3. Under both locks, the states, the ledger and the history are copied.
//  4. The former Workspace is deleted, and MovingFrom cleared.

// formerName returns the name that ws is yet to be renamed from, if there is one.
func (v *View) formerName(ctx context.Context, ws *manifest.Workspace) (string, error) {
	key, from := ws.Metadata.Key(), ws.Spec.MovedFrom.Name
	former, err := v.Desired(ctx, records.Sibling(key, from))
	if former == nil || former.MovingTo == key.Name {
		if former == nil {
			from = ""
		}
		return from, err
	}
	// The name may since have gone to another Workspace.
	_, l, err := v.DB.ReadLedger(ctx, key)
	if err != nil || l.MovedFrom == from {
		return "", err
	}
	return from, nil
}

// ShowDeleting makes the fleet's view show a Workspace as if its deletion had been asked for.
func (f *Fleet) ShowDeleting(key manifest.Key, by string) {
	doomed := *f.Desired[key]
	doomed.Deleting = &manifest.Decision{By: by, Time: f.View.DB.Now()}
	overlay(f.View, records.WorkspaceRef(key), &doomed)
}
