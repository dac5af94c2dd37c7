package workspace

import (
	"cmp"
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// workspaceKind stores a Workspace within all that is desired of it, and shows it with its status.
type workspaceKind struct {
	plain[manifest.Workspace, *manifest.Workspace]
}

func (workspaceKind) stored(ctx context.Context, v *view, ref Ref) (any, error) {
	return v.desired(ctx, ref.Key)
}

func (workspaceKind) shown(ctx context.Context, v *view, ref Ref, selector manifest.Selector) (manifest.Object, error) {
	i, err := v.desired(ctx, ref.Key)
	if i == nil || !selector.Matches(i.Workspace.Metadata.Labels) {
		return nil, err
	}
	record, l, err := v.readLedger(ctx, ref.Key)
	if err != nil {
		return nil, err
	}
	ws := *i.Workspace
	ws.Status = status(i, record, l, v.now())
	return &ws, nil
}

func (workspaceKind) guards(ctx context.Context, v *view, ref Ref) (map[string]string, error) {
	i, err := v.desired(ctx, ref.Key)
	if i == nil {
		return nil, err
	}
	guards, spec := map[string]string{}, i.Workspace.Spec
	addGuards(guards, "", map[string]any{
		"approval": cmp.Or(spec.Approval, manifest.ApprovalAuto), "volatile": spec.Volatile,
		"deletionPolicy": policyOf(spec), "deletionProtection": spec.DeletionProtection, "destroyImported": spec.DestroyImported,
	})
	addSharing(guards, i.Workspace.Sharing())
	return guards, nil
}

func (workspaceKind) references(o manifest.Object) []reference {
	return workspaceReferences(o.(*manifest.Workspace))
}

func (workspaceKind) overlay(ctx context.Context, v *view, o manifest.Object) error {
	ws, key := o.(*manifest.Workspace), RefOf(o).Key
	// A Secret of the same bundle keeps its name, so that the check finds the conflict.
	v.objects.LoadOrStore(secretRef(outputsSecret(ws)), func() (*storedSecret, error) { return &storedSecret{Owner: key.Name}, nil })
	stored, err := v.stored.desired(ctx, key)
	next := desiredOver(v.bundle, stored, ws)
	overlay(v, workspaceRef(key), next)
	if err == nil && ws.Spec.MovedFrom != nil {
		next.MovingFrom, err = v.stored.formerName(ctx, ws)
		if next.MovingFrom != "" {
			overlay[desired](v, workspaceRef(sibling(key, next.MovingFrom)), nil)
		}
	}
	return err
}

func (workspaceKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	return c.workspace(ctx, o.(*manifest.Workspace))
}

func (workspaceKind) put(ctx context.Context, w *writer, o manifest.Object) error {
	return w.workspace(ctx, o.(*manifest.Workspace))
}
