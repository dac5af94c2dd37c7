package workspace

import (
	"context"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// assessDeletion decides about a Workspace that is marked for deletion.
func (v *view) assessDeletion(ctx context.Context, a *assessment, place position) error {
	if why := a.intent.deletionRefusal(); why != "" {
		return setbackf(manifest.ReasonDeletionRefused, "%s", why)
	}
	if err := v.childrenGone(ctx, a.key, place.fleet); err != nil {
		return err
	}
	if policyOf(a.spec) == manifest.DeletionOrphan || stateVersion(a.record) == 0 {
		// A refresh only looks.
		if a.request.Refresh {
			return &setback{Reason: manifest.ReasonPending, Message: "it is to be deleted; `" + command("delete", a.key) + "` goes on with that", Waits: true}
		}
		a.trigger = "deletion"
		return nil
	}

	if err := v.destroyInputs(ctx, a); err != nil {
		return err
	}
	a.digests.Spec, a.digests.State = a.intent.digest(), stateVersion(a.record)
	if a.step = a.next(); a.trigger == "" {
		return nil
	}
	if !a.unchanged() {
		a.trigger = "deletion"
	}
	return v.fetch(ctx, a, a.inputs.Module)
}

// childrenGone returns a setback that names the Workspaces that still depend on key.
// The fleet, if there is one, says who they were.
func (v *view) childrenGone(ctx context.Context, key manifest.Key, f *fleet) (err error) {
	if f == nil {
		if f, err = v.fleet(ctx); err != nil {
			return err
		}
	}
	var names []string
	for _, child := range f.graph.Children(key) {
		i, err := load[intent](ctx, v.store, workspaceRef(child))
		if err != nil {
			return err
		}
		if i == nil || child == key {
			continue
		}
		// Members of a cycle would wait for one another for ever, so only what was applied counts.
		if f.cycles[key] != nil && f.cycles[child] != nil {
			_, l, err := v.readLedger(ctx, child)
			if err != nil {
				return err
			}
			if !slices.Contains(l.Parents, key) {
				continue
			}
		}
		names = append(names, nameFrom(key.Namespace, child))
	}
	if len(names) == 0 {
		return nil
	}
	s := setbackf(manifest.ReasonWaitingForDependents, "its deletion waits for those that depend on it: %s; "+
		"delete them, or apply its manifest again to keep it", listOf(names))
	s.Waits = true
	return s
}

// destroyInputs takes the module and variables of the last apply, whose sources may be
// gone, and credentials as they are now, since the old ones may have expired.
func (v *view) destroyInputs(ctx context.Context, a *assessment) error {
	last, err := decodePart[inputs](ctx, a.record, partAttempt)
	if err != nil {
		return err
	}
	r := v.resolver(a.key)
	r.anyOutputs = true
	if last == nil { // the state was pushed, and never run
		err := r.resolve(ctx, a.spec)
		a.inputs, a.digests = &r.inputs, r.digests()
		a.inputs.Module, a.inputs.imports = a.spec.Module, nil
		return err
	}

	r.inputs = *last
	r.inputs.Providers = slices.Clone(last.Providers)
	for i, old := range last.Providers {
		fresh, err := r.provider(ctx, old.Name)
		if _, gone := asSetback(err); err != nil && !gone {
			return err
		} else if !gone && fresh.Source == old.Source {
			fresh.Version, fresh.Alias = old.Version, old.Alias
			r.inputs.Providers[i] = fresh
		}
	}
	if err := r.pullSecret(ctx, a.spec.Module.PullSecretRef); err != nil {
		if _, gone := asSetback(err); !gone {
			return err
		}
	}
	a.inputs, a.digests = &r.inputs, r.digests()
	return nil
}
