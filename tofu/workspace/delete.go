package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Deletion is one thing that [Engine.Delete] would do.
type Deletion struct {
	Ref
	// Policy is set for a Workspace.
	Policy manifest.DeletionPolicy `json:"policy,omitempty"`
	// Resumed marks a Workspace whose deletion was asked for earlier, and waits for these.
	Resumed bool `json:"resumed,omitempty"`
}

// Deletions returns what [Engine.Delete] would delete, in that order, or its refusal.
func (e *Engine) Deletions(ctx context.Context, refs []Ref) ([]Deletion, error) {
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	var keys []manifest.Key
	var others []Deletion
	var refusals []error
	for _, ref := range refs {
		if ref.Kind == manifest.KindWorkspace {
			if i := f.intents[ref.Key]; i != nil {
				keys = append(keys, ref.Key)
				if why := i.deletionRefusal(); why != "" {
					refusals = append(refusals, refused("%s: %s", ref, why))
				}
			}
			continue
		}
		exists, err := f.deletable(ctx, ref, refs)
		if refusals = append(refusals, err); exists {
			others = append(others, Deletion{Ref: ref})
		}
	}
	if err := errors.Join(refusals...); err != nil {
		return nil, err
	}
	if len(keys)+len(others) == 0 && len(refs) > 0 {
		return nil, e.missing(ctx, refs[0])
	}

	var deletions []Deletion
	named, chosen := setOf(keys), f.withWaitingParents(keys)
	order, _ := f.acyclic().Reverse().Order()
	for _, key := range order {
		if chosen[key] {
			deletions = append(deletions, Deletion{workspaceRef(key), policyOf(f.intents[key].Workspace.Spec), !named[key]})
		}
	}
	return append(deletions, others...), nil
}

func policyOf(spec manifest.WorkspaceSpec) manifest.DeletionPolicy {
	if spec.DeletionPolicy == manifest.DeletionDestroy {
		return manifest.DeletionDestroy
	}
	return manifest.DeletionOrphan
}

func (i *intent) deletionRefusal() string {
	switch spec := i.Workspace.Spec; {
	case spec.DeletionProtection:
		return "deletionProtection is set; apply the manifest without it first"
	case policyOf(spec) == manifest.DeletionDestroy && len(spec.Imports) > 0 && !spec.DestroyImported:
		return "it would destroy resources that it imported; set destroyImported, remove the imports, or use deletionPolicy: Orphan"
	case i.suspended():
		return "it is suspended"
	}
	return ""
}

// deletable reports whether an object other than a Workspace exists, and may go with the others.
func (f *fleet) deletable(ctx context.Context, ref Ref, others []Ref) (bool, error) {
	switch ref.Kind {
	case manifest.KindSecret:
		s, err := f.view.secret(ctx, ref.Key)
		if s != nil && s.Owner != "" {
			return false, refused("%s holds the outputs of workspace %s, and goes with it", ref, s.Owner)
		} else if err != nil {
			return false, err
		}
	case manifest.KindNamespace:
		for key := range f.intents {
			if key.Namespace == ref.Key.Name && !slices.Contains(others, workspaceRef(key)) {
				return false, refused("%s still sets the rules for workspace %s", ref, key.Name)
			}
		}
	}
	object, err := load[json.RawMessage](ctx, f.view.store, ref)
	return object != nil, err
}

// withWaitingParents adds the ancestors whose own deletion waits for these.
func (f *fleet) withWaitingParents(keys []manifest.Key) keySet {
	chosen := setOf(keys)
	for todo := slices.Clone(keys); len(todo) > 0; todo = todo[1:] {
		for _, parent := range f.graph.Parents(todo[0]) {
			if !chosen[parent] && f.intents[parent].Deleting != nil {
				chosen[parent], todo = true, append(todo, parent)
			}
		}
	}
	return chosen
}

// Delete deletes Workspaces by their deletionPolicy, children first. One that cannot go yet
// stays marked for deletion, until it is reconciled again or its manifest is stored again.
// Objects of other kinds go once all the Workspaces have, since a destroy may need them.
// If any object is refused, nothing is done.
func (e *Engine) Delete(ctx context.Context, refs []Ref, caller Caller) (Report, error) {
	deletions, err := e.Deletions(ctx, refs)
	if err != nil {
		return nil, err
	}
	chosen := keySet{}
	var others []Ref
	for _, d := range deletions {
		if d.Kind == manifest.KindWorkspace {
			chosen[d.Key] = true
		} else {
			others = append(others, d.Ref)
		}
	}
	err = all(ctx, slices.Collect(maps.Keys(chosen)), func(ctx context.Context, key manifest.Key) error {
		return e.amend(ctx, key, caller.Name, func(i *intent) {
			if i.Deleting == nil {
				i.Deleting = &manifest.Decision{By: caller.Name, Time: e.now()}
			}
		})
	})
	if err != nil {
		return nil, err
	}
	f, err := e.view().fleet(ctx)
	if err != nil {
		return nil, err
	}
	report := f.remove(ctx, chosen, caller, func(manifest.Key) Request { return Request{Caller: caller, Asked: true} })
	gone := !slices.ContainsFunc(report, func(r Result) bool { return r.Outcome != Deleted })
	for _, ref := range refs {
		if ref.Kind == manifest.KindWorkspace && !chosen[ref.Key] {
			report = append(report, Result{Key: ref.Key, Outcome: Unchanged, Message: "it does not exist"})
		}
	}
	if !gone {
		return report, nil
	}
	return report, all(ctx, others, func(ctx context.Context, ref Ref) error {
		return replace[json.RawMessage](ctx, e, ref, caller.Name, nil)
	})
}

// remove reconciles the chosen Workspaces, each the moment its children are done.
func (f *fleet) remove(ctx context.Context, chosen keySet, caller Caller, request func(manifest.Key) Request) Report {
	// Among the members of a cycle, each goes before the parents that it was last applied with.
	g := &dag.Graph[manifest.Key]{}
	acyclic := f.acyclic()
	for _, key := range f.graph.Nodes() {
		g.Add(key, acyclic.Parents(key)...)
		if f.cycles[key] != nil && chosen[key] {
			if _, l, err := f.view.readLedger(ctx, key); err == nil {
				g.Add(key, slices.DeleteFunc(l.Parents, func(p manifest.Key) bool { return f.cycles[p] == nil })...)
			}
		}
	}
	if _, err := g.Order(); err != nil {
		g = acyclic
	}
	return f.walk(ctx, g.Reverse(), chosen, caller, func(ctx context.Context, key manifest.Key) (Result, error) {
		return f.view.reconcile(ctx, key, request(key), position{cycle: f.cycles[key], fleet: f})
	})
}

// remove ends a Workspace whose resources are destroyed, or are to be left. The state's
// history stays. The manifest goes last, so that a deletion that is cut short is taken up again.
func (h *hold) remove(a *assessment) (Result, error) {
	ctx, cancel := h.writing()
	defer cancel()
	result := Result{Key: h.key, Outcome: Deleted, Message: "it had no state", Warnings: h.warnings}
	if version := stateVersion(h.lock.Record()); version != 0 {
		result.Message = fmt.Sprintf("its resources are left as they are; to manage them again, run `%s` and apply its manifest",
			command("state restore", h.key, strconv.FormatInt(version, 10)))
	}
	if uncertainty := h.ledger.uncertainty(); uncertainty != "" {
		result.Warnings = append(result.Warnings, uncertainty)
	}
	if err := h.lock.Write(ctx, state.Change{Delete: true, Author: h.by, Run: h.id}); err != nil {
		return result, err
	}
	gone := false
	err := update(ctx, h.Engine, workspaceRef(h.key), h.by, func(i *intent) (*intent, error) {
		if gone = i == nil || i.Deleting != nil; gone {
			return nil, nil
		}
		return i, nil
	})
	if err != nil || !gone {
		return result, err
	}
	return result, update(ctx, h.Engine, secretRef(outputsSecret(a.intent.Workspace)), h.by, func(s *storedSecret) (*storedSecret, error) {
		if s != nil && s.Owner == h.key.Name {
			return nil, nil
		}
		return s, nil
	})
}
