package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// assessment is a Workspace as it stands, and what is to be done about it. Making one
// writes nothing and starts no process.
type assessment struct {
	situation
	step
	key     manifest.Key
	desired *desired
	record  *state.Record // nil before the first write
	// blocker is why there is no step, if something is wrong.
	blocker *blocker
	inputs  *inputs
	pin     *pin
	// module is set if there is a step, but for a deletion with nothing to destroy.
	module *Module
	// source is what stateFrom names, and adopt its content if there is no state yet.
	source *source
	adopt  []byte
	// orphan is the version of a state with resources that a deletion left under this name.
	orphan int64
}

// assess decides what a Workspace needs. An earlier assessment, if there is one, lends its
// module, so that a tag is resolved once, unless another run has moved the pin since.
func (v *view) assess(ctx context.Context, key manifest.Key, record *state.Record, l *ledger, req Request, place position, earlier *assessment) (*assessment, error) {
	a, err := v.begin(ctx, key, record, l, req)
	if err != nil {
		return nil, err
	}
	switch {
	case a.desired.suspended():
	case a.desired.MovingTo != "":
		err = v.inPlace(a)
	case a.desired.MovingFrom != "" && v.mode == live:
		a.trigger = "rename"
	case a.desired.Deleting != nil:
		err = v.assessDeletion(ctx, a, place)
	case place.cycle != nil:
		err = cycleBlocker(key, place.cycle)
	default:
		err = v.assessChange(ctx, a, earlier)
	}
	if err == nil && a.module != nil && a.trigger != "" {
		err = v.inPlace(a)
	}
	if s, ok := asBlocker(err); ok && s.passing() {
		err = cmp.Or(v.inPlace(a), err) // what is out of reach here may not be where it runs
	}
	if s, ok := asBlocker(err); ok && ctx.Err() == nil {
		a.blocker, a.step, err = s, step{}, nil
	}
	return a, err
}

// begin reads the manifest and the rules.
func (v *view) begin(ctx context.Context, key manifest.Key, record *state.Record, l *ledger, req Request) (*assessment, error) {
	i, err := v.desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		return nil, v.missing(ctx, workspaceRef(key))
	}
	a := &assessment{key: key, desired: i, record: record}
	a.situation = situation{spec: i.Workspace.Spec, ledger: l, request: req, reviewed: i.Terms != nil, now: v.now()}
	a.rules, err = v.rules(ctx, key.Namespace)
	return a, err
}

// inPlace returns a blocker unless this engine may run the Workspace under this name.
func (v *view) inPlace(a *assessment) error {
	s := &blocker{Reason: manifest.ReasonNoWorker, Waits: true}
	switch pool := a.spec.Pool; {
	case a.desired.MovingTo != "":
		s.Reason, s.Message = manifest.ReasonPending, "it is being renamed to "+a.desired.MovingTo
	case a.desired.MovingFrom != "" && v.mode == live:
		s.Reason, s.Message = manifest.ReasonPending, "it is being renamed from "+a.desired.MovingFrom
	case pool == "" && v.options.PoolsOnly && v.mode == live:
		s.Message = "no worker serves it; it runs once one is started with no --pool"
	case pool == "":
		return nil
	case !v.allows(a.rules.Allow.Pools, pool):
		return blockerf(manifest.ReasonInvalidInput, "its namespace does not allow the pool %s; an admin can add it to allow.pools", pool)
	case !slices.Contains(v.options.Pools, pool):
		s.Message = fmt.Sprintf("nothing here serves its pool; it runs once a worker or a server is started with --pool %s", pool)
	default:
		return nil
	}
	return s
}

func asBlocker(err error) (*blocker, bool) { return errors.AsType[*blocker](err) }

func cycleBlocker(key manifest.Key, cycle []manifest.Key) *blocker {
	const most = 50
	var names []string
	for _, member := range cycle[:min(len(cycle), most)] {
		names = append(names, nameFrom(key.Namespace, member))
	}
	if len(cycle) > most {
		names = append(names, "...", key.Name)
	}
	return blockerf(manifest.ReasonDependencyCycle, "it depends on itself: %s", strings.Join(names, " -> "))
}

func (v *view) assessChange(ctx context.Context, a, earlier *assessment) error {
	r := v.resolver(a.key)
	if err := r.resolve(ctx, a.spec); err != nil {
		return err
	}
	a.inputs = &r.inputs

	named := func(p *pin) bool { return p != nil && reflect.DeepEqual(p.Named, a.spec.Module) }
	switch {
	case earlier != nil && named(earlier.pin) && sameJSON(earlier.ledger.Module, a.ledger.Module):
		a.pin, a.module = earlier.pin, earlier.module
	case named(a.ledger.Module) && (a.spec.Module.Digest != "" || !a.adoptsUpdates()):
		a.pin = a.ledger.Module
	default:
		if err := v.fetch(ctx, a, a.spec.Module); err != nil {
			return err
		}
	}
	files, err := r.resolveWith(ctx, a.desired, a.pin)
	if err != nil {
		return err
	}
	a.inputs.edits[ownEdits] = a.desired.Edits
	a.digests = r.digests()
	a.digests.Spec, a.digests.Files = specDigest(a.desired.Workspace), files
	a.digests.Module, a.digests.State = a.pin.Digest, stateVersion(a.record)

	a.step = a.next()
	if a.trigger != "" || a.request.Asked || a.ledger.Blocker != nil {
		if err := v.assessSource(ctx, a); err != nil {
			return err
		}
	}
	if a.trigger == "" {
		return nil
	}
	if a.module == nil {
		module, err := v.module(ctx, a, a.pin.Pinned)
		if err != nil {
			return err
		}
		a.module = module
	}
	a.restoreSpellings()
	if err := a.refuseSecondState(); err != nil {
		return err
	}
	return v.findOrphan(ctx, a)
}

// fetch sets the module and its pin.
func (v *view) fetch(ctx context.Context, a *assessment, named manifest.Module) error {
	module, err := v.module(ctx, a, named)
	if err == nil {
		a.module = module
		a.pin = &pin{Named: named, Pinned: module.Pinned, Digest: module.Digest, Revision: module.Revision, Variables: module.Variables, Reads: module.Reads, Traced: true}
		if p := a.ledger.Module; p != nil && !p.Traced && reflect.DeepEqual(p.Named, named) && v.hasSameFiles(ctx, a, p, module) {
			a.pin.Digest, a.pin.Traced = p.Digest, p.Digest == module.Digest
		}
	}
	return err
}

func (v *view) module(ctx context.Context, a *assessment, named manifest.Module) (*Module, error) {
	rules, err := v.rules(ctx, a.key.Namespace)
	if err != nil {
		return nil, err
	}
	module, err := v.options.Modules.Fetch(ctx, ModuleRef{
		Module:     named,
		Namespace:  a.key.Namespace,
		PullSecret: a.inputs.PullSecret,
		Vars:       a.knownVars(),
		Lends:      func(url string) bool { return v.allowsURL(rules, url) },
		Snapshot: func(ctx context.Context) (io.ReadCloser, error) {
			if v.bundle != nil && v.bundle.Snapshots[named.Digest] != nil {
				return v.bundle.Snapshots[named.Digest]()
			}
			return v.store.OpenBlob(ctx, snapshotBlob(a.key.Namespace, named.Digest))
		},
	})
	if err != nil {
		return nil, blockerf(manifest.ReasonModuleUnavailable, "%v", err)
	}
	return module, nil
}
