package workspace

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// cleanupsRecord holds every cleanup that is not finished.
const cleanupsRecord = "cleanups"

// cleanup is the deletion of objects that waits for some Workspaces to go, whose destroy may need
// them. Whoever removes the last of those finishes it.
type cleanup struct {
	// ID is that of the work which asked for it.
	ID      string         `json:"id"`
	By      string         `json:"by"`
	Time    time.Time      `json:"time"`
	After   []manifest.Key `json:"after"`
	Objects []object       `json:"objects"`
}

// cleanUpAfter deletes a work list's objects, now or once its Workspaces have gone. Each of those
// must be marked for deletion, or have its request.
func (e *Engine) cleanUpAfter(ctx context.Context, a *workList) error {
	if len(a.objects) == 0 {
		return nil
	}
	c := cleanup{ID: a.review.id, By: a.review.caller.Name, Time: e.now(), Objects: a.objects}
	if len(a.remove) == 0 {
		return e.deleteObjects(ctx, c.Objects, c.By)
	}
	// Parents go last, so to look at them first mostly ends the search at once.
	order, _ := a.fleet.teardown(ctx, a.remove).Order()
	slices.Reverse(order)
	c.After = slices.DeleteFunc(order, func(key manifest.Key) bool { return !a.remove[key] })
	return e.editCleanups(ctx, c.By, func(cs []cleanup) []cleanup { return append(cs, c) })
}

func (e *Engine) cleanups(ctx context.Context) ([]cleanup, error) {
	cs, err := loadRecord[[]cleanup](ctx, e.store, cleanupsRecord)
	if cs == nil {
		return nil, err
	}
	return *cs, nil
}

func (e *Engine) editCleanups(ctx context.Context, by string, edit func([]cleanup) []cleanup) error {
	return updateRecord(ctx, e.store, cleanupsRecord, by, func(old *[]cleanup) (*[]cleanup, error) {
		if old == nil {
			old = new([]cleanup)
		}
		if cs := edit(*old); len(cs) > 0 {
			return &cs, nil
		}
		return nil, nil
	})
}

// keepObjects calls off the cleanups that objects which were just stored are part of: all of one
// for a Workspace that it waits for, and otherwise that object's part.
func (e *Engine) keepObjects(ctx context.Context, refs []Ref, by string) error {
	stored := map[Ref]bool{}
	for _, ref := range refs {
		stored[ref] = true
	}
	return e.editCleanups(ctx, by, func(cs []cleanup) []cleanup {
		for i := range cs {
			cs[i].Objects = slices.DeleteFunc(cs[i].Objects, func(o object) bool { return stored[o.Ref] })
		}
		return slices.DeleteFunc(cs, func(c cleanup) bool {
			return len(c.Objects) == 0 || slices.ContainsFunc(c.After, func(key manifest.Key) bool { return stored[workspaceRef(key)] })
		})
	})
}

// finishCleanups carries out those whose Workspaces have gone, and drops those of a Workspace that
// is to stay after all. What fails is tried again after the next deletion, and by a scheduler.
func (e *Engine) finishCleanups(ctx context.Context) {
	cs, err := e.cleanups(ctx)
	if err == nil {
		err = all(ctx, cs, e.finishCleanup)
	}
	if err != nil && ctx.Err() == nil {
		e.options.Logger.Warn("objects that were to be deleted after their Workspaces are still there", "error", err)
	}
}

func (e *Engine) finishCleanup(ctx context.Context, c cleanup) error {
	drop := func() error {
		return e.editCleanups(ctx, c.By, func(cs []cleanup) []cleanup {
			return slices.DeleteFunc(cs, func(other cleanup) bool { return other.ID == c.ID })
		})
	}
	for _, key := range c.After {
		switch i, err := load[desired](ctx, e.store, workspaceRef(key)); {
		case err != nil:
			return err
		case i == nil:
		case i.Deleting == nil && i.request(c.ID) == nil:
			return drop()
		default:
			return nil
		}
	}
	f, err := e.view().fleet(ctx)
	if err != nil {
		return err
	}
	// An object stays for a Workspace that was stored with it in use since.
	needed := map[Ref]bool{}
	for key, i := range f.desired {
		for _, ref := range f.uses[key] {
			needed[ref] = needed[ref] || i.Edits.last().After(c.Time)
		}
	}
	if err := e.deleteObjects(ctx, filter(c.Objects, func(o object) bool { return !needed[o.Ref] }), c.By); err != nil {
		return err
	}
	return drop()
}

// cleanedUp reports whether an operation whose Workspaces have these results has nothing left
// to delete for now.
func (e *Engine) cleanedUp(ctx context.Context, op *storedOperation, removed Report) (bool, error) {
	switch {
	case slices.ContainsFunc(removed, func(r Result) bool { return r.Outcome != Deleted }):
		return true, nil
	case op.Cleanup:
		cs, err := e.cleanups(ctx)
		return err == nil && !slices.ContainsFunc(cs, func(c cleanup) bool { return c.ID == op.ID }), err
	case len(op.Objects) == 0:
		return true, nil
	}
	// An operation of format 1 leaves this to whoever sees it done, once.
	mark := "operations/" + op.ID + "/deleted"
	done, err := e.hasBlob(ctx, mark)
	if err == nil && !done {
		if err = e.deleteObjects(ctx, op.Objects, op.By); err == nil {
			err = e.putJSON(ctx, mark, op.Objects)
		}
	}
	return err == nil, err
}

// deleteObjects deletes those that are as they were.
func (e *Engine) deleteObjects(ctx context.Context, objects []object, by string) error {
	return all(ctx, objects, func(ctx context.Context, o object) error {
		if version, err := e.view().version(ctx, o.Ref); version != o.Version || err != nil {
			return err
		}
		if o.Kind == manifest.KindNamespace {
			// Its rules stay for a Workspace that has come since.
			if left, _, err := e.Page(ctx, manifest.KindWorkspace, o.Key.Name, manifest.Selector{}, "", 1); err != nil || len(left.Workspaces) > 0 {
				return err
			}
		}
		es, err := e.editsOf(ctx, o.Ref)
		if err == nil && len(es) > 0 {
			err = e.keepEdits(ctx, o.Ref, by, func(edits) edits { return es })
		}
		if err != nil {
			return err
		}
		defer e.note(ctx, o.Ref)
		return update(ctx, e, o.Ref, by, func(*json.RawMessage) (*json.RawMessage, error) { return nil, nil })
	})
}
