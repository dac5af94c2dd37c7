package deciding

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Assessment is a Workspace as it stands, and what is to be done about it. Making one
// writes nothing and starts no process.
type Assessment struct {
	situation
	step
	Key     manifest.Key
	Desired *records.Desired
	Record  *state.Record // nil before the first write
	// Blocker is why there is no step, if something is wrong.
	Blocker *records.Blocker
	Inputs  *records.Inputs
	Pin     *records.Pin
	// Module is set if there is a step, but for a deletion with nothing to destroy.
	Module *driver.Module
	// Source is what stateFrom names, and adopt its content if there is no state yet.
	Source *records.StateSource
	Adopt  []byte
	// Orphan is the version of a state with resources that a deletion left under this name.
	Orphan int64
}

// Assess decides what a Workspace needs. An earlier assessment, if there is one, lends its
// module, so that a tag is resolved once, unless another run has moved the pin since.
func (v *Assessor) Assess(ctx context.Context, key manifest.Key, record *state.Record, l *records.Ledger, req Request, place Position, earlier *Assessment) (*Assessment, error) {
	a, err := v.begin(ctx, key, record, l, req)
	if err != nil {
		return nil, err
	}
	switch {
	case a.Desired.IsSuspended():
	case a.Desired.MovingTo != "":
		err = v.inPlace(a)
	case a.Desired.MovingFrom != "" && v.mode == Live:
		a.Trigger = "rename"
	case a.Desired.Deleting != nil:
		err = v.assessDeletion(ctx, a, place)
	case place.Cycle != nil:
		err = cycleBlocker(key, place.Cycle)
	default:
		err = v.assessChange(ctx, a, earlier)
	}
	if err == nil && a.Module != nil && a.Trigger != "" {
		err = v.inPlace(a)
	}
	if s, ok := records.AsBlocker(err); ok && s.Passing() {
		err = cmp.Or(v.inPlace(a), err) // what is out of reach here may not be where it runs
	}
	if s, ok := records.AsBlocker(err); ok && ctx.Err() == nil {
		a.Blocker, a.step, err = s, step{}, nil
	}
	return a, err
}

// begin reads the manifest and the rules.
func (v *Assessor) begin(ctx context.Context, key manifest.Key, record *state.Record, l *records.Ledger, req Request) (*Assessment, error) {
	i, err := v.View.Desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		return nil, v.View.Missing(ctx, records.WorkspaceRef(key))
	}
	a := &Assessment{Key: key, Desired: i, Record: record}
	a.situation = situation{Spec: i.Workspace.Spec, Ledger: l, Request: req, Reviewed: i.Terms != nil, Now: v.db.Now()}
	a.Rules, err = v.View.Rules(ctx, key.Namespace)
	return a, err
}

// inPlace returns a blocker unless this engine may run the Workspace under this name.
func (v *Assessor) inPlace(a *Assessment) error {
	s := &records.Blocker{Reason: manifest.ReasonNoWorker, Waits: true}
	switch pool := a.Spec.Pool; {
	case a.Desired.MovingTo != "":
		s.Reason, s.Message = manifest.ReasonPending, "it is being renamed to "+a.Desired.MovingTo
	case a.Desired.MovingFrom != "" && v.mode == Live:
		s.Reason, s.Message = manifest.ReasonPending, "it is being renamed from "+a.Desired.MovingFrom
	case pool == "" && v.machine.PoolsOnly && v.mode == Live:
		s.Message, s.Details = "no worker serves it; it runs once one is started with no pool", phrase.WithHint(nil, manifest.HintServePool, "")
	case pool == "":
		return nil
	case !v.catalog.Allows(a.Rules.Allow.Pools, pool):
		return records.Blockerf(manifest.ReasonInvalidInput, "its namespace does not allow the pool %s; an admin can add it to allow.pools", pool)
	case !slices.Contains(v.machine.Pools, pool):
		s.Message = fmt.Sprintf("nothing here serves its pool; it runs once a worker or a server is started for the pool %s", pool)
		s.Details = phrase.WithHint(phrase.Facts("pool", pool), manifest.HintServePool, pool)
	default:
		return nil
	}
	return s
}

func cycleBlocker(key manifest.Key, cycle []manifest.Key) *records.Blocker {
	const most = 50
	var names []string
	for _, member := range cycle[:min(len(cycle), most)] {
		names = append(names, phrase.Relative(key.Namespace, member))
	}
	if len(cycle) > most {
		names = append(names, "...", key.Name)
	}
	return records.Blockerf(manifest.ReasonDependencyCycle, "it depends on itself: %s", strings.Join(names, " -> ")).
		With(&manifest.Details{Related: cycle[:min(len(cycle), most)]})
}

func (v *Assessor) assessChange(ctx context.Context, a, earlier *Assessment) error {
	r := v.resolver(a)
	if err := r.resolve(ctx); err != nil {
		return err
	}
	a.Inputs = &r.inputs

	named := func(p *records.Pin) bool { return p != nil && reflect.DeepEqual(p.Named, a.Spec.Module) }
	switch {
	case earlier != nil && named(earlier.Pin) && digest.SameJSON(earlier.Ledger.Module, a.Ledger.Module):
		a.Pin, a.Module = earlier.Pin, earlier.Module
	case named(a.Ledger.Module) && (a.Spec.Module.Digest != "" || !a.AdoptsUpdates()):
		a.Pin = a.Ledger.Module
	default:
		if err := v.fetch(ctx, a, a.Spec.Module); err != nil {
			return err
		}
	}
	files, err := r.resolveWith(ctx, a.Desired, a.Pin)
	if err != nil {
		return err
	}
	a.Inputs.Edits[records.OwnEdits] = a.Desired.Edits
	a.Digests = r.digests()
	a.Digests.Spec, a.Digests.Files = digest.SpecDigest(a.Desired.Workspace), files
	a.Digests.Module, a.Digests.State = a.Pin.Digest, records.StateVersion(a.Record)

	a.step = a.NextStep()
	if a.Trigger != "" || a.Request.Asked || a.Ledger.Blocker != nil {
		if err := v.assessSource(ctx, a); err != nil {
			return err
		}
	}
	if a.Trigger == "" {
		return nil
	}
	if a.Module == nil {
		module, err := v.Module(ctx, a, a.Pin.Pinned)
		if err != nil {
			return err
		}
		a.Module = module
	}
	a.restoreSpellings()
	if err := a.refuseSecondState(); err != nil {
		return err
	}
	return v.findOrphan(ctx, a)
}

// AssessByHand finds the inputs of a command that a person runs: the present ones, or else those of
// the last apply.
func (v *Assessor) AssessByHand(ctx context.Context, key manifest.Key, record *state.Record, l *records.Ledger, caller model.Caller) (*Assessment, error) {
	a, err := v.begin(ctx, key, record, l, Request{Request: model.Request{Caller: caller, Replan: true}})
	if err == nil {
		err = v.inPlace(a)
	}
	if err != nil {
		return nil, err
	}
	if a.Desired.Deleting == nil {
		err = v.assessChange(ctx, a, nil)
	}
	if _, gone := records.AsBlocker(err); gone && a.Ledger.Module != nil || a.Desired.Deleting != nil {
		a.Adopt, a.Source = nil, a.Ledger.Source
		if err = v.destroyInputs(ctx, a); err == nil {
			err = v.fetch(ctx, a, a.Inputs.Module)
		}
	}
	a.Trigger, a.Digests.State = "exec", records.StateVersion(a.Record)
	return a, err
}

// MetTerms returns a Workspace's terms if nothing is left for them to bind. The view must be
// new, so that all else is read after the terms.
func (v *Assessor) MetTerms(ctx context.Context, key manifest.Key) (*records.Terms, error) {
	i, err := v.View.Desired(ctx, key)
	if i == nil || i.Terms == nil || i.Terms.Storing || v.db.Now().Before(i.Terms.KeepUntil) {
		return nil, err
	}
	record, l, err := v.db.ReadLedger(ctx, key)
	if err != nil || record == nil || record.Lock != nil || l.Applying != nil || !l.Last.Settled() {
		return nil, err
	}
	a, err := v.Assess(ctx, key, record, l, Request{}, Position{}, nil)
	if err != nil || a.Blocker != nil || !a.InStep() {
		return nil, err
	}
	for _, parent := range slices.Concat(a.Inputs.Parents, a.Inputs.Twins) {
		if p, err := v.View.Desired(ctx, parent); err != nil || p != nil && p.Terms != nil {
			return nil, err
		}
	}
	return i.Terms, nil
}
