package catalog

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// workspaceKind stores a Workspace within all that is desired of it, and shows it with its status.
type workspaceKind struct {
	plain[manifest.Workspace, *manifest.Workspace]
}

func (workspaceKind) stored(ctx context.Context, v *View, ref model.Ref) (any, error) {
	return v.Desired(ctx, ref.Key)
}

func (workspaceKind) shown(ctx context.Context, v *View, ref model.Ref, selector manifest.Selector) (manifest.Object, error) {
	i, err := v.Desired(ctx, ref.Key)
	if i == nil || !selector.Matches(i.Workspace.Metadata.Labels) {
		return nil, err
	}
	record, l, err := v.DB.ReadLedger(ctx, ref.Key)
	if err != nil {
		return nil, err
	}
	ws := *i.Workspace
	ws.Status = records.Status(i, record, l, v.DB.Now())
	return &ws, nil
}

func (workspaceKind) guards(ctx context.Context, v *View, ref model.Ref) (map[string]string, error) {
	i, err := v.Desired(ctx, ref.Key)
	if i == nil {
		return nil, err
	}
	guards, spec := map[string]string{}, i.Workspace.Spec
	addGuards(guards, "", map[string]any{
		"approval": cmp.Or(spec.Approval, manifest.ApprovalAuto), "volatile": spec.Volatile, "hooks": spec.Hooks,
		"deletionPolicy": records.PolicyOf(spec), "deletionProtection": spec.DeletionProtection, "destroyImported": spec.DestroyImported,
	})
	addSharing(guards, i.Workspace.Sharing())
	return guards, nil
}

func (workspaceKind) references(o manifest.Object) []reference {
	return workspaceReferences(o.(*manifest.Workspace))
}

func (workspaceKind) overlay(ctx context.Context, v *View, o manifest.Object) error {
	ws, key := o.(*manifest.Workspace), model.RefOf(o).Key
	// A Secret of the same bundle keeps its name, so that the check finds the conflict.
	v.objects.LoadOrStore(records.SecretRef(records.OutputsSecret(ws)), func() (*records.Secret, error) { return &records.Secret{Owner: key.Name}, nil })
	stored, err := v.Stored.Desired(ctx, key)
	next := desiredOver(v.Bundle, stored, ws)
	overlay(v, records.WorkspaceRef(key), next)
	if err == nil && ws.Spec.MovedFrom != nil {
		next.MovingFrom, err = v.Stored.formerName(ctx, ws)
		if next.MovingFrom != "" {
			overlay[records.Desired](v, records.WorkspaceRef(records.Sibling(key, next.MovingFrom)), nil)
		}
	}
	return err
}

func (workspaceKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	return c.workspace(ctx, o.(*manifest.Workspace))
}

func (workspaceKind) put(ctx context.Context, w *Writer, o manifest.Object) error {
	return w.workspace(ctx, o.(*manifest.Workspace))
}

func workspaceReferences(ws *manifest.Workspace) []reference {
	key, spec := ws.Metadata.Key(), ws.Spec
	refs := expressionReferences(key, spec.Expressions)
	if pull := spec.Module.PullSecretRef; pull != nil {
		refs = append(refs, reference{Ref: records.SecretRef(records.Sibling(key, pull.Name)), field: "spec.module.pullSecretRef"})
	}
	for i, p := range spec.Providers {
		refs = append(refs, reference{Ref: model.Ref{Kind: manifest.KindProvider, Key: records.Sibling(key, p.Name)}, field: fmt.Sprintf("spec.providers[%d]", i)})
	}
	for i, parent := range spec.DependsOn {
		refs = append(refs, reference{Ref: records.WorkspaceRef(parent.Key(key.Namespace)), field: fmt.Sprintf("spec.dependsOn[%d]", i)})
	}
	for i, from := range spec.VarsFrom {
		if ref := from.WorkspaceOutputRef; ref != nil {
			refs = append(refs, reference{Ref: records.WorkspaceRef(ref.Key(key.Namespace)), field: fmt.Sprintf("spec.varsFrom[%d].workspaceOutputRef", i)})
		} else if from.SecretRef != nil {
			refs = append(refs, toSecret(key, fmt.Sprintf("spec.varsFrom[%d].secretRef", i), from.SecretRef))
		}
	}
	for i, imp := range spec.Imports {
		if imp.IDFrom != nil && imp.IDFrom.SecretRef != nil {
			refs = append(refs, toSecret(key, fmt.Sprintf("spec.imports[%d].idFrom.secretRef", i), imp.IDFrom.SecretRef))
		}
	}
	return refs
}

func (w *Writer) workspace(ctx context.Context, ws *manifest.Workspace) error {
	key := ws.Metadata.Key()
	admitted, err := w.View.Desired(ctx, key)
	if err != nil {
		return err
	}
	// The former Workspace stops before the new one exists, so that both never run.
	var inherited records.Edits
	if from := admitted.MovingFrom; from != "" {
		if err := w.View.DB.Amend(ctx, records.Sibling(key, from), w.Caller.Name, func(i *records.Desired) { i.MovingTo, inherited = key.Name, i.Edits }); err != nil {
			return err
		}
	}
	if err := w.claim(ctx, records.OutputsSecret(ws), records.Secret{Owner: key.Name}); err != nil {
		return err
	}
	if err := w.View.keepStateFile(ctx, admitted); err != nil {
		return err
	}
	return replace(ctx, w, records.WorkspaceRef(key), func(old *records.Desired) (*records.Desired, error) {
		next := desiredOver(w.View.Bundle, old, ws)
		next.Reads, next.MovingFrom = admitted.Reads, admitted.MovingFrom
		if old == nil {
			if next.Edits, err = w.View.DB.FormerEdits(ctx, records.WorkspaceRef(key)); err != nil {
				return nil, err
			}
		}
		if inherited != nil {
			next.Edits = next.Edits.Merged(inherited)
		}
		edited := old == nil || next.Spec != old.Spec
		if edited {
			next.Edits = next.Edits.With(w.Caller, w.View.DB.Now())
		}
		if w.Review != nil {
			w.Review.Stamp(next)
		} else if edited || w.Applying {
			next.Terms = nil
		}
		if request, ok := w.Requests[key]; ok && old == nil {
			next.Requests = []records.QueuedRequest{request}
		}
		return next, nil
	})
}

// keepStateFile stores a state from the caller's machine until a run, on any machine, adopts it.
func (v *View) keepStateFile(ctx context.Context, i *records.Desired) error {
	key := i.Workspace.Metadata.Key()
	doc := v.Bundle.Files[key].State
	if doc == nil {
		return nil
	}
	record, err := records.GetRecord(ctx, v.DB.Store, records.StateRecord(key))
	if err != nil || records.StateVersion(record) != 0 {
		return err
	}
	return v.DB.PutBlob(ctx, records.Under("adoptions", key, i.StateFile.SHA256), bytes.NewReader(doc))
}
