package deciding

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// assessDeletion decides about a Workspace that is marked for deletion.
func (v *Assessor) assessDeletion(ctx context.Context, a *Assessment, place Position) error {
	if len(a.Request.Targets)+len(a.Request.Replace) > 0 {
		return phrase.Refused("workspace %s is being deleted, which takes no address to target or replace", a.Key.Name)
	}
	if why := a.Desired.DeletionRefusal(); why != "" {
		return records.Blockerf(manifest.ReasonDeletionRefused, "%s", why)
	}
	if err := v.childrenGone(ctx, a.Key, place.Fleet); err != nil {
		return err
	}
	if records.PolicyOf(a.Spec) == manifest.DeletionOrphan || records.StateVersion(a.Record) == 0 {
		// A refresh only looks.
		if a.Request.Refresh {
			return &records.Blocker{Reason: manifest.ReasonPending, Message: "it is to be deleted, and a refresh does not go on with that", Waits: true,
				Details: phrase.WithHint(nil, manifest.HintDelete, "")}
		}
		a.Trigger = "deletion"
		return nil
	}

	if err := v.destroyInputs(ctx, a); err != nil {
		return err
	}
	a.Digests.Spec, a.Digests.State = a.Desired.Digest(), records.StateVersion(a.Record)
	a.step = a.NextStep()
	if a.Trigger == "" {
		return nil
	}
	if !a.Unchanged() {
		a.Trigger = "deletion"
	}
	return v.fetch(ctx, a, a.Inputs.Module)
}

// destroyInputs takes the module and variables of the last apply, whose sources may be
// gone, and credentials as they are now, since the old ones may have expired.
func (v *Assessor) destroyInputs(ctx context.Context, a *Assessment) error {
	last, err := records.DecodePart[records.Inputs](ctx, a.Record, records.PartAttempt)
	if err != nil {
		return err
	}
	r := v.resolver(a)
	r.anyOutputs = true
	r.inputs.Edits[records.OwnEdits] = a.Desired.Edits
	if last == nil { // the state was pushed, and never run
		a.Inputs = &r.inputs
		if err := r.resolve(ctx); err != nil {
			return err
		}
		if err := v.fetch(ctx, a, a.Spec.Module); err != nil {
			return err
		}
		_, err := r.resolveWith(ctx, a.Desired, a.Pin)
		a.restoreSpellings()
		a.Digests, a.Inputs.Imports = r.digests(), nil
		return err
	}

	last.Edits = r.inputs.Edits
	r.inputs = *last
	r.inputs.Providers = slices.Clone(last.Providers)
	for i, old := range last.Providers {
		fresh, err := r.provider(ctx, old.Name)
		if _, gone := records.AsBlocker(err); err != nil && !gone {
			return err
		} else if !gone && fresh.Source == old.Source {
			fresh.Version, fresh.Alias = old.Version, old.Alias
			r.inputs.Providers[i] = fresh
		}
	}
	if err := r.pullSecret(ctx, a.Spec.Module.PullSecretRef); err != nil {
		if _, gone := records.AsBlocker(err); !gone {
			return err
		}
	}
	a.Inputs, a.Digests = &r.inputs, r.digests()
	return nil
}

// childrenGone returns a blocker that names the Workspaces that still depend on key.
// The fleet, if there is one, says who they were.
func (v *Assessor) childrenGone(ctx context.Context, key manifest.Key, f *catalog.Fleet) (err error) {
	if f == nil {
		if f, err = v.View.Fleet(ctx); err != nil {
			return err
		}
	}
	b := f.DeletionOrder(ctx)
	if b.Err != nil {
		return b.Err
	}
	var names []string
	var children []manifest.Key
	for _, child := range b.Graph.Children(key) {
		i, err := v.View.Desired(ctx, child)
		if v.mode == Live {
			i, err = v.db.LoadDesired(ctx, child)
		} else if i != nil && i.Deleting != nil {
			continue
		}
		if err != nil {
			return err
		}
		if i == nil || i.MovingTo != "" {
			continue
		}
		name := phrase.Relative(key.Namespace, child)
		if !slices.Contains(b.Declared.Parents(child), key) {
			if freed, err := v.freed(ctx, key, child, b.Applied[child]); err != nil {
				return err
			} else if freed {
				continue
			}
			name += " (until it is applied without it)"
		}
		names, children = append(names, name), append(children, child)
	}
	if len(names) == 0 {
		return nil
	}
	s := records.Blockerf(manifest.ReasonWaitingForDependents, "its deletion waits for those that depend on it: %s; "+
		"delete them, or apply its manifest again to keep it", phrase.ListOf(names))
	s.Waits, s.Details = true, &manifest.Details{Related: children}
	return s
}

// freed reports whether a child has been applied without a parent since it had those parents,
// or in a plan, whether it would be.
func (v *Assessor) freed(ctx context.Context, parent, child manifest.Key, had []manifest.Key) (bool, error) {
	if v.mode == DryRun {
		_, planned := v.forecasts.Load(child)
		return planned, nil
	}
	_, l, err := v.db.ReadLedger(ctx, child)
	return err == nil && !slices.Equal(l.Parents, had) && !slices.Contains(l.Parents, parent), err
}
