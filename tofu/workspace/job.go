package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// warnings tells of what was found in the module's files, of each variable of the manifest
// that the module has no use for, and of each dependency that cannot be inferred.
func (a *assessment) warnings() []string {
	if a.desired.Deleting != nil {
		return nil
	}
	_, warnings := readsOf(a.desired, a.pin.Reads)
	warnings = append(warnings, a.module.Warnings...)
	for _, name := range a.inputs.Vars.Names() {
		if !slices.Contains(a.module.Variables, name) {
			warnings = append(warnings, fmt.Sprintf("the module declares no variable %q%s", name, nearest.Hint(name, a.module.Variables)))
		}
	}
	if a.orphan != 0 {
		warnings = append(warnings, "it starts with no state, though a workspace of this name was deleted with its resources left in place; `"+
			command("state restore", a.key, strconv.FormatInt(a.orphan, 10))+"` takes those up again")
	}
	if from := a.spec.MovedFrom; from != nil && a.ledger.Last == nil && a.desired.MovingFrom == "" && !a.hasState() {
		warnings = append(warnings, fmt.Sprintf("movedFrom names %s, which does not exist, so it starts with no state", from.Name))
	}
	return warnings
}

func (a *assessment) cliOptions() cli.PlanOptions {
	o := a.planOptions()
	return cli.PlanOptions{Destroy: a.desired.Deleting != nil, Targets: o.Targets, Replace: o.Replace}
}

// job returns all of a run but its state and its listeners.
func (e *Engine) job(ctx context.Context, a *assessment, runID string, purpose Purpose) (Job, error) {
	in := a.inputs
	job := Job{
		RunID: runID, Workspace: a.key, Module: a.module, Vars: valuesOf(in.Vars), Imports: in.imports,
		FixedLockFile: in.LockFile, Upgrade: a.planOptions().Upgrade, TofuVersion: in.TofuVersion, Secrets: in.Secrets,
		Outputs: func(ctx context.Context, key manifest.Key) (*Shared, error) {
			return e.SharedOutputs(ctx, key, identity(a.key))
		},
	}
	for _, p := range in.Providers {
		job.Providers = append(job.Providers, Provider{Name: p.Name, Source: p.Source, Version: p.Version, Alias: p.Alias, Config: valuesOf(p.Config), Env: p.Env})
	}
	// The state may still hold the secrets of earlier applies, and a diff would show them.
	last, err := decodePart[inputs](ctx, a.record, partAttempt)
	if err != nil {
		return job, err
	}
	if last != nil {
		job.Secrets = slices.Concat(in.Secrets, last.Secrets, last.FormerSecrets)
		if in.FormerSecrets, err = a.stillHeld(ctx, slices.Concat(last.Secrets, last.FormerSecrets)); err != nil {
			return job, err
		}
	}
	if a.record != nil {
		if job.LockFile, err = a.record.Part(ctx, partLockFile); err != nil {
			return job, err
		}
		if job.Files, err = a.record.ReadFiles(ctx); err != nil {
			return job, err
		}
	}
	job.Credentials, err = e.credentials(ctx, a, purpose)
	return job, err
}

// credentials asks the helpers that the Workspace's Providers name. Its error is a blocker.
func (e *Engine) credentials(ctx context.Context, a *assessment, purpose Purpose) (map[string]string, error) {
	var env map[string]string
	asked := map[string]bool{"": true}
	for _, p := range a.inputs.Providers {
		if asked[p.Helper] {
			continue
		}
		asked[p.Helper] = true
		helper := e.options.Helpers[p.Helper]
		if helper == nil || !e.allows(a.rules.Allow.Helpers, p.Helper) {
			return nil, blockerf(manifest.ReasonCredentialsUnavailable,
				"provider %s: the credential helper %q is not registered here, or its namespace does not allow it", p.Name, p.Helper)
		}
		more, err := helper.Credentials(ctx, a.key, purpose)
		if err != nil {
			return nil, blockerf(manifest.ReasonCredentialsUnavailable, "provider %s: credential helper %s: %v", p.Name, p.Helper, err)
		}
		if env == nil {
			env = map[string]string{}
		}
		maps.Copy(env, more)
	}
	return env, nil
}

// allows reports whether a namespace may use something of the operator's.
func (e *Engine) allows(patterns []string, name string) bool {
	return !e.options.Restrict || slices.ContainsFunc(patterns, func(pattern string) bool { return glob(pattern, name) })
}

// allowsURL is allows for a URL.
func (e *Engine) allowsURL(rules manifest.NamespaceSpec, url string) bool {
	return !e.options.Restrict || urlAllowed(rules.Allow.URLs, url)
}

// providerChanges tells of each provider whose version is not the one last used.
func (a *assessment) providerChanges(session Session) []string {
	var changes []string
	versions := session.Versions()
	for _, address := range sortedKeys(versions) {
		if old, used := a.ledger.Providers[address]; used && old != versions[address] {
			changes = append(changes, fmt.Sprintf("provider %s changes from %s to %s", address, old, versions[address]))
		}
	}
	return changes
}

// planWarnings tells of what a plan has shown, beside its changes.
func (a *assessment) planWarnings(made planned) []string {
	warnings := slices.Concat(a.providerChanges(made.session), a.layoutWarnings(made.layout))
	if warning := a.pathWarning(made.session, made.plan); warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings
}

// diff renders a plan for people.
func (a *assessment) diff(session Session, plan *cli.Plan) string {
	var text strings.Builder
	for _, change := range a.providerChanges(session) {
		text.WriteString("  # " + change + "\n\n")
	}
	if warning := a.pathWarning(session, plan); warning != "" {
		text.WriteString("  # " + warning + "\n\n")
	}
	_, uncovered := volatileOf(a.spec.Volatile).cover(plan)
	for _, path := range uncovered {
		text.WriteString("  # " + session.Mask(path) + " is volatile: an approval does not cover its value\n\n")
	}
	return text.String() + plan.Diff(session.Mask)
}
