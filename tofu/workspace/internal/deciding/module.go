package deciding

import (
	"context"
	"io"
	"reflect"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// fetch sets the module and its pin.
func (v *Assessor) fetch(ctx context.Context, a *Assessment, named manifest.Module) error {
	module, err := v.Module(ctx, a, named)
	if err == nil {
		a.Module = module
		a.Pin = &records.Pin{Named: named, Pinned: module.Pinned, Digest: module.Digest, Revision: module.Revision, Variables: module.Variables, Reads: module.Reads, Traced: true}
		if p := a.Ledger.Module; p != nil && !p.Traced && reflect.DeepEqual(p.Named, named) && v.HasSameFiles(ctx, a, p, module) {
			a.Pin.Digest, a.Pin.Traced = p.Digest, p.Digest == module.Digest
		}
	}
	return err
}

// Module fetches a module with the credentials of an assessed Workspace. If that fails, the error is a
// blocker.
func (v *Assessor) Module(ctx context.Context, a *Assessment, named manifest.Module) (*driver.Module, error) {
	rules, err := v.View.Rules(ctx, a.Key.Namespace)
	if err != nil {
		return nil, err
	}
	module, err := v.machine.Modules.Fetch(ctx, driver.ModuleRef{
		Module:     named,
		Namespace:  a.Key.Namespace,
		PullSecret: a.Inputs.PullSecret,
		Vars:       a.knownVars(),
		Lends:      func(url string) bool { return v.catalog.AllowsURL(rules, url) },
		Snapshot: func(ctx context.Context) (io.ReadCloser, error) {
			if v.View.Bundle != nil && v.View.Bundle.Snapshots[named.Digest] != nil {
				return v.View.Bundle.Snapshots[named.Digest]()
			}
			return v.db.Store.OpenBlob(ctx, records.SnapshotBlob(a.Key.Namespace, named.Digest))
		},
	})
	if err != nil {
		return nil, records.Blockerf(manifest.ReasonModuleUnavailable, "%v", err)
	}
	return module, nil
}

// NamedModule fetches the module that a manifest names, whatever its Workspace is pinned to.
func (v *Assessor) NamedModule(ctx context.Context, ws *manifest.Workspace) (*driver.Module, error) {
	key := ws.Metadata.Key()
	r := v.resolver(&Assessment{Key: key})
	if err := r.pullSecret(ctx, ws.Spec.Module.PullSecretRef); err != nil {
		return nil, err
	}
	return v.Module(ctx, &Assessment{Key: key, Inputs: &r.inputs}, ws.Spec.Module)
}

// InferReads gives an admitted Workspace the parents that its module names, so that its
// first run is already in order. A module that cannot be fetched is the run's to report.
func (v *Assessor) InferReads(ctx context.Context, ws *manifest.Workspace) error {
	key := ws.Metadata.Key()
	next, _ := v.View.Desired(ctx, key)
	if stored, err := v.View.Stored.Desired(ctx, key); err != nil || stored != nil && stored.Spec == next.Spec {
		return err
	}
	if module, err := v.NamedModule(ctx, ws); err == nil {
		next.Reads, _ = ReadsOf(next, module.Reads)
	}
	return nil
}

// HasSameFiles reports whether a module is what a pin names. The first release counted fewer
// files towards a git module's digest, so one that it recorded is worked out again.
func (v *Assessor) HasSameFiles(ctx context.Context, a *Assessment, p *records.Pin, module *driver.Module) bool {
	if p.Digest == module.Digest {
		return true
	}
	if p.Traced || !strings.HasPrefix(p.Pinned.Source, "git::") {
		return false
	}
	former, err := v.Module(ctx, a, p.Pinned)
	return err == nil && former.Digest == module.Digest
}

// knownVars is [driver.ModuleRef.Vars].
func (a *Assessment) knownVars() map[string]manifest.Value {
	if a.Desired == nil {
		return nil
	}
	return a.Spec.KnownVars(a.Desired.Files.Vars)
}
