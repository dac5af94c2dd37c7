package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// succeed ends a run that left nothing undone of what it planned, and publishes its outputs.
func (r *run) succeed(ctx context.Context, outcome Outcome, reason manifest.Reason, message string) error {
	l := r.ledger
	r.forgetReviewed()
	if r.desired.Deleting != nil {
		r.report(Deleted, reason, "destroyed")
		if uncertainty := l.uncertainty(); uncertainty != "" {
			r.result.Warnings = append(r.result.Warnings, uncertainty)
		}
		if outcome == Applied {
			r.result.Message = fmt.Sprintf("destroyed (%d to destroy)", l.Plan.Destroy)
		}
		return nil
	}
	if len(l.Plan.Options.Targets) > 0 {
		l.backoff = backoff{}
		if outcome == NoChanges && r.inStep() {
			r.report(outcome, reason, "no changes to the targets")
		} else {
			r.conclude(outcome, manifest.ReasonTargeted, message+" for the targets alone; a full run is due, and will publish the outputs")
		}
		return nil
	}

	writing, cancel := r.heldLock.writing()
	defer cancel()
	set, err := r.session.Outputs(writing)
	if err == nil {
		set = r.publishable(set)
		r.parts[partOutputs], err = json.Marshal(set)
	}
	if err != nil {
		delete(r.parts, partOutputs)
		r.fail(ctx, manifest.ReasonApplyFailed, fmt.Errorf("reading the outputs: %w", err))
		return nil
	}
	l.Published = &publication{}
	if s := r.heldLock.lock.Record().State; s != nil {
		l.Published = &publication{Serial: s.Serial, Lineage: s.Lineage}
	}
	r.noteEdits(true)
	// A state that was pushed or restored can hide a change that waited, and be taken back again.
	if s := r.heldLock.lock.Record().State; r.applied || s == nil || s.Run != "" {
		l.Authors = nil
	}
	r.dropped, l.Parents = without(l.Parents, r.inputs.parents), r.inputs.parents
	if err := r.export(writing, set); err != nil {
		r.fail(ctx, manifest.ReasonExportFailed, fmt.Errorf("%s, but its outputs are not exported to exportTo: %w", message, err))
		return r.keepInputs()
	}
	l.Drift, l.Held, l.Rejected, l.backoff = "", nil, "", backoff{}
	if outcome == NoChanges && r.inStep() {
		r.report(outcome, reason, message)
	} else {
		r.conclude(outcome, reason, message)
	}
	if r.applied {
		return nil
	}
	return r.keepInputs()
}

// keepInputs records what a later destroy will need, and the providers' versions.
func (r *run) keepInputs() (err error) {
	if r.desired.Deleting != nil {
		return nil
	}
	r.ledger.Parents = append(without(r.ledger.Parents, r.inputs.parents), r.inputs.parents...)
	r.ledger.Providers, r.ledger.Layout, r.ledger.Path = r.session.Versions(), new(r.layout), pathOf(r.session)
	if lockFile := r.session.LockFile(); lockFile != nil {
		r.parts[partLockFile] = lockFile
	}
	r.parts[partAttempt], err = json.Marshal(r.inputs)
	return err
}

// publishable completes a state's outputs with those that are null, which a state leaves
// out, and marks as sensitive each that holds a secret input.
func (a *assessment) publishable(set outputs.Set) outputs.Set {
	all := outputs.Set{}
	for _, name := range a.module.Outputs {
		all[name] = outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType)}
	}
	maps.Copy(all, set)
	secrets := mask.New(slices.Concat(a.inputs.Secrets, a.inputs.FormerSecrets)...)
	for name, o := range all {
		o.Sensitive = o.Sensitive || holdsSecret(o.Value, secrets)
		all[name] = o
	}
	return all
}

func holdsSecret(v cty.Value, secrets *mask.Masker) bool {
	switch {
	case v.IsNull() || !v.IsKnown():
		return false
	case !v.CanIterateElements():
		return slices.ContainsFunc(mask.Texts(v), secrets.Contains)
	}
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	for key, element := range v.Elements() {
		if keyed && secrets.Contains(key.AsString()) || holdsSecret(element, secrets) {
			return true
		}
	}
	return false
}
