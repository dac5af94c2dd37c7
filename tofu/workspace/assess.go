package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// assessment is a Workspace as it stands, and what is to be done about it. Making one
// writes nothing and starts no process.
type assessment struct {
	situation
	step
	key    manifest.Key
	intent *intent
	record *state.Record // nil before the first write
	// setback is why there is no step, if something is wrong.
	setback *setback
	inputs  *inputs
	pin     *pin
	// module is set if there is a step, but for a deletion with nothing to destroy.
	module *Module
}

// assess decides what a Workspace needs. An earlier assessment, if there is one, lends its
// module, so that a tag is resolved once.
func (v *view) assess(ctx context.Context, key manifest.Key, record *state.Record, l *ledger, req Request, place position, earlier *assessment) (*assessment, error) {
	i, err := v.intent(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		return nil, v.missing(ctx, workspaceRef(key))
	}
	a := &assessment{key: key, intent: i, record: record}
	a.situation = situation{spec: i.Workspace.Spec, ledger: l, request: req, now: v.now()}
	if a.rules, err = v.rules(ctx, key.Namespace); err != nil {
		return nil, err
	}
	switch {
	case i.suspended():
	case i.Deleting != nil:
		err = v.assessDeletion(ctx, a, place)
	case place.cycle != nil:
		err = cycleSetback(key, place.cycle)
	default:
		err = v.assessChange(ctx, a, earlier)
	}
	if s, ok := asSetback(err); ok && ctx.Err() == nil {
		a.setback, a.step, err = s, step{}, nil
	}
	return a, err
}

func asSetback(err error) (*setback, bool) { return errors.AsType[*setback](err) }

func cycleSetback(key manifest.Key, cycle []manifest.Key) *setback {
	const most = 50
	var names []string
	for _, member := range cycle[:min(len(cycle), most)] {
		names = append(names, nameFrom(key.Namespace, member))
	}
	if len(cycle) > most {
		names = append(names, "...", key.Name)
	}
	return setbackf(manifest.ReasonDependencyCycle, "it depends on itself: %s", strings.Join(names, " -> "))
}

func (v *view) assessChange(ctx context.Context, a, earlier *assessment) error {
	r := v.resolver(a.key)
	if err := r.resolve(ctx, a.spec); err != nil {
		return err
	}
	a.inputs = &r.inputs

	named := func(p *pin) bool { return p != nil && reflect.DeepEqual(p.Named, a.spec.Module) }
	switch {
	case earlier != nil && named(earlier.pin):
		a.pin, a.module = earlier.pin, earlier.module
	case named(a.ledger.Module) && (a.spec.Module.Digest != "" || !a.adoptsUpdates()):
		a.pin = a.ledger.Module
	default:
		if err := v.fetch(ctx, a, a.spec.Module); err != nil {
			return err
		}
	}
	a.inputs.Module = a.pin.Pinned
	a.digests = r.digests()
	a.digests.Spec, a.digests.Module, a.digests.State = a.intent.digest(), a.pin.Digest, stateVersion(a.record)

	if a.step = a.next(); a.trigger == "" {
		return nil
	}
	if a.module == nil {
		module, err := v.module(ctx, a, a.pin.Pinned)
		if err != nil {
			return err
		}
		a.module = module
	}
	if a.module.Backend != "" && a.spec.Backend != manifest.BackendReplace && stateVersion(a.record) == 0 {
		return setbackf(manifest.ReasonOwnBackend, "its module declares %s, and a run with no state would create everything again; "+
			"adopt the state (`tofu state pull > FILE`) with `%s`, or set `backend: replace` if there is none",
			a.module.Backend, command("state push", a.key, "FILE"))
	}
	return nil
}

// fetch sets the module and its pin.
func (v *view) fetch(ctx context.Context, a *assessment, named manifest.Module) error {
	module, err := v.module(ctx, a, named)
	if err == nil {
		a.module, a.pin = module, &pin{Named: named, Pinned: module.Pinned, Digest: module.Digest, Revision: module.Revision}
	}
	return err
}

func (v *view) module(ctx context.Context, a *assessment, named manifest.Module) (*Module, error) {
	module, err := v.options.Modules.Fetch(ctx, ModuleRef{
		Module:     named,
		Namespace:  a.key.Namespace,
		PullSecret: a.inputs.PullSecret,
		Snapshot: func(ctx context.Context) (io.ReadCloser, error) {
			if v.bundle != nil && v.bundle.Snapshots[named.Digest] != nil {
				return v.bundle.Snapshots[named.Digest]()
			}
			return v.store.OpenBlob(ctx, snapshotBlob(a.key.Namespace, named.Digest))
		},
	})
	if err != nil {
		return nil, setbackf(manifest.ReasonModuleUnavailable, "%v", err)
	}
	return module, nil
}

// undeclared warns of each variable that the module has no use for.
func (a *assessment) undeclared() []string {
	var warnings []string
	for _, name := range a.inputs.Vars.Names() {
		if a.intent.Deleting == nil && !slices.Contains(a.module.Variables, name) {
			warnings = append(warnings, fmt.Sprintf("the module declares no variable %q%s", name, nearest.Hint(name, a.module.Variables)))
		}
	}
	return warnings
}

func (a *assessment) cliOptions() cli.PlanOptions {
	o := a.planOptions()
	return cli.PlanOptions{Destroy: a.intent.Deleting != nil, Targets: o.Targets, Replace: o.Replace}
}

// job returns all of a run but its state and its listeners.
func (a *assessment) job(ctx context.Context, runID string) (Job, error) {
	in := a.inputs
	job := Job{
		RunID: runID, Workspace: a.key, Module: a.module, Vars: valuesOf(in.Vars), Imports: in.imports,
		Upgrade: a.planOptions().Upgrade, TofuVersion: in.TofuVersion, Secrets: in.Secrets,
	}
	for _, p := range in.Providers {
		job.Providers = append(job.Providers, Provider{Name: p.Name, Source: p.Source, Version: p.Version, Alias: p.Alias, Config: valuesOf(p.Config), Env: p.Env})
	}
	if a.record == nil {
		return job, nil
	}
	// The state may still hold the secrets of the last apply, and a diff would show them.
	last, err := decodePart[inputs](ctx, a.record, partAttempt)
	if err != nil {
		return job, err
	}
	if last != nil {
		job.Secrets = slices.Concat(in.Secrets, last.Secrets)
	}
	job.LockFile, err = a.record.Part(ctx, partLockFile)
	return job, err
}
