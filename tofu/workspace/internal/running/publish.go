package running

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// publish ends a run that left nothing undone of what it planned, and publishes its outputs.
func (r *run) publish(ctx context.Context, outcome model.Outcome, reason manifest.Reason, message string) error {
	l := r.Ledger
	r.forgetReviewed()
	if r.Desired.Deleting != nil {
		r.report(model.Deleted, reason, "destroyed")
		if uncertainty := l.Uncertainty(); uncertainty != "" {
			r.result.Warnings = append(r.result.Warnings, uncertainty)
		}
		if outcome == model.Applied {
			r.result.Message = fmt.Sprintf("destroyed (%d to destroy)", l.Plan.Destroy)
		}
		return nil
	}
	if len(l.Plan.Options.Targets) > 0 {
		l.Backoff = records.Backoff{}
		if outcome == model.NoChanges && r.InStep() {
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
		set = r.publishable(r.session, set)
		if r.applied {
			r.result.Warnings = append(r.result.Warnings, r.madeSensitive...)
		}
		r.parts[records.PartOutputs], err = json.Marshal(set)
	}
	if err != nil {
		delete(r.parts, records.PartOutputs)
		r.fail(ctx, manifest.ReasonApplyFailed, fmt.Errorf("reading the outputs: %w", err))
		return nil
	}
	l.Published = &records.Publication{}
	if s := r.heldLock.lock.Record().State; s != nil {
		l.Published = &records.Publication{Serial: s.Serial, Lineage: s.Lineage}
	}
	r.NoteEdits(true)
	// A state that was pushed or restored can hide a change that waited, and be taken back again.
	if s := r.heldLock.lock.Record().State; r.applied || s == nil || s.Run != "" {
		l.Authors = nil
	}
	r.dropped, l.Parents = sets.Without(l.Parents, r.Inputs.Parents), r.Inputs.Parents
	if err := r.export(writing, set); err != nil {
		r.fail(ctx, manifest.ReasonExportFailed, fmt.Errorf("%s, but its outputs are not exported to exportTo: %w", message, err))
		return r.keepInputs()
	}
	l.Drift, l.Held, l.Rejected, l.Backoff = "", nil, "", records.Backoff{}
	if outcome == model.NoChanges && r.InStep() {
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
	if r.Desired.Deleting != nil {
		return nil
	}
	r.Ledger.Parents = append(sets.Without(r.Ledger.Parents, r.Inputs.Parents), r.Inputs.Parents...)
	r.Ledger.Providers, r.Ledger.Layout, r.Ledger.Path = r.session.Versions(), new(r.layout), pathOf(r.session)
	if lockFile := r.session.LockFile(); lockFile != nil {
		r.parts[records.PartLockFile] = lockFile
	}
	r.Inputs.Unmasked = unmasked(r.session)
	if s, ok := r.session.(interface{ Uses() []model.Use }); ok {
		r.Ledger.Uses = s.Uses()
	}
	r.parts[records.PartAttempt], err = json.Marshal(r.Inputs)
	return err
}

// publishable completes a state's outputs with those that are null, which a state leaves
// out, and marks as sensitive each that holds a secret input.
func (p *planner) publishable(session driver.Session, set outputs.Set) outputs.Set {
	all := outputs.Set{}
	for _, name := range p.Module.Outputs {
		all[name] = outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType)}
	}
	maps.Copy(all, set)
	shown := unmasked(session)
	masker := func(texts []string) *mask.Masker {
		return mask.New(sets.Filter(texts, func(text string) bool { return !slices.Contains(shown, text) })...)
	}
	secrets := masker(slices.Concat(p.Inputs.Secrets, p.Inputs.FormerSecrets))
	p.madeSensitive = nil
	for _, name := range all.Names() {
		o := all[name]
		if o.Sensitive || !holdsSecret(o.Value, secrets) {
			continue
		}
		o.Sensitive = true
		all[name] = o
		input := "a secret that a Provider, an import, nigari_outputs or an earlier apply gave it"
		for _, variable := range p.Inputs.Vars.Names() {
			if v := p.Inputs.Vars[variable]; v.Sensitive && holdsSecret(o.Value, masker(mask.Texts(v.Value))) {
				input = "a secret of the variable " + strconv.Quote(variable)
			}
		}
		p.madeSensitive = append(p.madeSensitive, fmt.Sprintf("the output %q is published as sensitive, since it holds %s", name, input))
	}
	return all
}

// unmasked returns the words of sensitive values that a run has found in plain sight.
func unmasked(session driver.Session) []string {
	if s, ok := session.(interface{ Unmasked() []string }); ok {
		return s.Unmasked()
	}
	return nil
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
