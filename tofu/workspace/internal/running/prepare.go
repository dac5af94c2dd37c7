package running

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// prepare adopts a state if there is one to adopt, and gathers the job. If it returns false, the run has ended.
func (r *run) prepare(ctx context.Context) (prepared bool, err error) {
	r.enter(model.PhasePreparing)
	r.Ledger.Layout = new(r.recordedLayout(ctx))
	if err := errors.Join(r.adoptSource(), r.noteReads(ctx)); err != nil {
		return false, err
	}
	r.noteModule(ctx)
	if r.entry.Commit, err = r.commit(ctx); err != nil {
		return false, err
	}
	r.job, err = r.newJob(ctx, r.heldLock.id, driver.ForPlan)
	if s, ok := records.AsBlocker(err); ok {
		r.fail(ctx, s.Reason, s)
		return false, nil
	}
	r.job.State, r.job.Log, r.job.OnEvent = r.heldLock, r.log, r.relay
	return err == nil, err
}

// commit returns that of the Workspace's Repository, if it has one, and notes it for the run's identity.
func (p *planner) commit(ctx context.Context) (*manifest.Commit, error) {
	owner, err := p.assessor.View.Owner(ctx, p.Desired.Workspace.Metadata)
	if owner == nil || owner.Status.Commit == nil {
		return nil, err
	}
	p.identity.commit = owner.Status.Commit.ID
	return owner.Status.Commit, nil
}

// adoptSource makes the source's state the Workspace's own, if it has none.
func (r *run) adoptSource() error {
	if r.Ledger.Source == nil || r.Adopt != nil {
		r.Ledger.Source = r.Source
	}
	if r.Adopt == nil {
		return nil
	}
	if err := r.heldLock.save(state.Change{State: r.Adopt, Run: r.heldLock.id}); err != nil {
		return err
	}
	r.Record = r.heldLock.lock.Record()
	r.Digests.State = records.StateVersion(r.Record)
	return nil
}

// noteReads corrects the graph where a tag has moved to a module that reads other Workspaces.
func (r *run) noteReads(ctx context.Context) error {
	reads, _ := deciding.ReadsOf(r.Desired, r.Pin.Reads)
	if r.Desired.Deleting != nil || slices.Equal(reads, r.Desired.Reads) {
		return nil
	}
	return r.db.Amend(ctx, r.Key, r.heldLock.by, func(i *records.Desired) {
		if i.Spec == r.Desired.Spec {
			i.Reads = reads
		}
	})
}

// noteModule records the module that runs, and whether it has an update.
func (r *run) noteModule(ctx context.Context) {
	if r.Desired.Deleting != nil {
		return
	}
	update, warnings := r.moduleUpdate(ctx)
	r.Ledger.Module, r.Ledger.Update = r.Pin, update
	r.result.Warnings = append(r.result.Warnings, warnings...)
}

// moduleUpdate returns the ledger's Update as it is to be. A run that keeps to its pin only to report
// looks whether the tag has moved on.
func (p *planner) moduleUpdate(ctx context.Context) (update string, warnings []string) {
	if l := p.Ledger; l.Module != nil && l.Module.Digest == p.Pin.Digest && !p.AdoptsUpdates() {
		update = l.Update
	}
	if !p.ReportOnly || p.Spec.Module.Digest != "" || p.AdoptsUpdates() {
		return update, nil
	}
	latest, err := p.assessor.Module(ctx, p.Assessment, p.Spec.Module)
	if err != nil {
		return update, []string{"cannot tell whether the module has an update: " + err.Error()}
	}
	if p.assessor.HasSameFiles(ctx, p.Assessment, p.Pin, latest) {
		return "", nil
	}
	update = fmt.Sprintf("the module's %s is now %s; applying its manifest adopts that", latest.Revision, latest.Digest)
	p.hint(manifest.HintApply, "")
	return update, []string{update}
}

// newJob returns all of a run but its state and its listeners.
func (p *planner) newJob(ctx context.Context, runID string, purpose driver.Purpose) (driver.Job, error) {
	in := p.Inputs
	job := driver.Job{
		RunID: runID, Workspace: p.Key, Module: p.Module, Vars: deciding.ValuesOf(in.Vars), Imports: in.Imports,
		FixedLockFile: in.LockFile, Upgrade: p.PlanOptions().Upgrade, TofuVersion: in.TofuVersion, Secrets: in.Secrets,
		Generate: in.Generate, Parallelism: in.Parallelism, BeforeInit: in.Hooks.BeforeInit,
		Outputs: func(ctx context.Context, key manifest.Key) (*model.Shared, error) {
			if foreseen := in.Foreseen[key]; foreseen != nil {
				return foreseen, nil
			}
			return p.runner.Catalog.SharedOutputs(ctx, key, catalog.Identity(p.Key))
		},
	}
	job.PlainVars = sets.Filter(in.Vars.Names(), func(name string) bool { return !in.Vars[name].Sensitive })
	for _, provider := range in.Providers {
		job.Providers = append(job.Providers, driver.Provider{Name: provider.Name, Source: provider.Source, Version: provider.Version, Alias: provider.Alias, Config: deciding.ValuesOf(provider.Config), Env: provider.Env})
	}
	// The state may still hold the secrets of earlier applies, and a diff would show them.
	last, err := records.DecodePart[records.Inputs](ctx, p.Record, records.PartAttempt)
	if err != nil {
		return job, err
	}
	if last != nil {
		job.Secrets = slices.Concat(in.Secrets, last.Secrets, last.FormerSecrets)
		if in.FormerSecrets, err = p.stillHeld(ctx, slices.Concat(last.Secrets, last.FormerSecrets)); err != nil {
			return job, err
		}
	}
	if p.Record != nil {
		if job.LockFile, err = p.Record.Part(ctx, records.PartLockFile); err != nil {
			return job, err
		}
		if job.Files, err = p.Record.ReadFiles(ctx); err != nil {
			return job, err
		}
	}
	job.Credentials, err = p.credentials(ctx, runID, purpose)
	if held := p.identity.held; held != nil {
		job.IdentityEnv, job.IdentityFiles = held.Env, held.Files
	}
	return job, err
}

// credentials asks the helpers that the Workspace's Providers name, and signs in as their identities. Its error is a blocker.
func (p *planner) credentials(ctx context.Context, runID string, purpose driver.Purpose) (map[string]string, error) {
	var env map[string]string
	asked := map[string]bool{"": true}
	for _, provider := range p.Inputs.Providers {
		if asked[provider.Helper] {
			continue
		}
		asked[provider.Helper] = true
		helper := p.runner.Helpers[provider.Helper]
		if helper == nil || !p.runner.Catalog.Allows(p.Rules.Allow.Helpers, provider.Helper) {
			return nil, records.Blockerf(manifest.ReasonCredentialsUnavailable,
				"provider %s: the credential helper %q is not registered here, or its namespace does not allow it", provider.Name, provider.Helper)
		}
		more, err := helper.Credentials(ctx, p.Key, purpose)
		if err != nil {
			return nil, records.Blockerf(manifest.ReasonCredentialsUnavailable, "provider %s: credential helper %s: %v", provider.Name, provider.Helper, err)
		}
		if env == nil {
			env = map[string]string{}
		}
		maps.Copy(env, more)
	}
	return p.signIn(ctx, runID, purpose, env)
}

// stillHeld returns those of some earlier secrets that are no longer inputs, neither secret
// nor plain, and that the state holds.
func (p *planner) stillHeld(ctx context.Context, earlier []string) ([]string, error) {
	gone := map[string]bool{}
	for _, secret := range earlier {
		gone[secret] = true
	}
	for _, text := range slices.Concat(p.Inputs.Secrets, mask.Texts(cty.ObjectVal(deciding.ValuesOf(p.Inputs.Vars)))) {
		delete(gone, text)
	}
	if len(gone) == 0 || records.StateVersion(p.Record) == 0 {
		return nil, nil
	}
	doc, err := p.Record.ReadState(ctx)
	if err != nil {
		return nil, err
	}
	secrets := sets.SortedKeys(gone)
	anyOf, suspects := mask.New(secrets...), []string{}
	for line := range bytes.Lines(doc) {
		if text := string(line); anyOf.Contains(text) {
			suspects = append(suspects, text)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool {
		// One that is too short to be found within a text may still be the whole of one.
		return !slices.ContainsFunc(suspects, mask.New(secret).Contains) && !bytes.Contains(doc, []byte(`"`+secret+`"`))
	}), nil
}
