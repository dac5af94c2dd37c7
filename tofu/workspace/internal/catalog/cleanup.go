package catalog

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// cleanupsRecord holds every cleanup that is not finished.
const cleanupsRecord = "cleanups"

// Cleanup is the deletion of objects that waits for some Workspaces to go, whose destroy may need
// them. Whoever removes the last of those finishes it.
type Cleanup struct {
	// ID is that of the work which asked for it.
	ID      string                  `json:"id"`
	By      string                  `json:"by"`
	Time    time.Time               `json:"time"`
	After   []manifest.Key          `json:"after"`
	Objects []records.ObjectVersion `json:"objects"`
}

// Cleanups returns those that are not finished.
func (c *Catalog) Cleanups(ctx context.Context) ([]Cleanup, error) {
	cs, err := records.LoadRecord[[]Cleanup](ctx, c.DB.Store, cleanupsRecord)
	if cs == nil {
		return nil, err
	}
	return *cs, nil
}

// EditCleanups replaces the unfinished cleanups with what edit makes of them.
func (c *Catalog) EditCleanups(ctx context.Context, by string, edit func([]Cleanup) []Cleanup) error {
	return records.UpdateRecord(ctx, c.DB.Store, cleanupsRecord, by, func(old *[]Cleanup) (*[]Cleanup, error) {
		if old == nil {
			old = new([]Cleanup)
		}
		if cs := edit(*old); len(cs) > 0 {
			return &cs, nil
		}
		return nil, nil
	})
}

// keepObjects calls off the cleanups that objects which were just stored are part of: all of one
// for a Workspace that it waits for, and otherwise that object's part.
func (c *Catalog) keepObjects(ctx context.Context, refs []model.Ref, by string) error {
	stored := map[model.Ref]bool{}
	for _, ref := range refs {
		stored[ref] = true
	}
	return c.EditCleanups(ctx, by, func(cs []Cleanup) []Cleanup {
		for i := range cs {
			cs[i].Objects = slices.DeleteFunc(cs[i].Objects, func(o records.ObjectVersion) bool { return stored[o.Ref] })
		}
		return slices.DeleteFunc(cs, func(c Cleanup) bool {
			return len(c.Objects) == 0 || slices.ContainsFunc(c.After, func(key manifest.Key) bool { return stored[records.WorkspaceRef(key)] })
		})
	})
}

// FinishCleanups carries out those whose Workspaces have gone, and drops those of a Workspace that
// is to stay after all. What fails is tried again after the next deletion, and by a scheduler.
func (c *Catalog) FinishCleanups(ctx context.Context) {
	cs, err := c.Cleanups(ctx)
	if err == nil {
		err = async.All(ctx, cs, c.finishCleanup)
	}
	if err != nil && ctx.Err() == nil {
		c.DB.Logger.Warn("objects that were to be deleted after their Workspaces are still there", "error", err)
	}
}

func (c *Catalog) finishCleanup(ctx context.Context, job Cleanup) error {
	drop := func() error {
		return c.EditCleanups(ctx, job.By, func(cs []Cleanup) []Cleanup {
			return slices.DeleteFunc(cs, func(other Cleanup) bool { return other.ID == job.ID })
		})
	}
	for _, key := range job.After {
		switch i, err := c.DB.LoadDesired(ctx, key); {
		case err != nil:
			return err
		case i == nil:
		case i.Deleting == nil && i.RequestOf(job.ID) == nil:
			return drop()
		default:
			return nil
		}
	}
	f, err := c.View().Fleet(ctx)
	if err != nil {
		return err
	}
	// An object stays for a Workspace that was stored with it in use since.
	needed := map[model.Ref]bool{}
	for key, i := range f.Desired {
		for _, ref := range f.uses[key] {
			needed[ref] = needed[ref] || i.Edits.Last().After(job.Time)
		}
	}
	if err := c.DeleteObjects(ctx, sets.Filter(job.Objects, func(o records.ObjectVersion) bool { return !needed[o.Ref] }), job.By); err != nil {
		return err
	}
	return drop()
}

// DeleteObjects deletes those that are as they were.
func (c *Catalog) DeleteObjects(ctx context.Context, objects []records.ObjectVersion, by string) error {
	return async.All(ctx, objects, func(ctx context.Context, o records.ObjectVersion) error {
		if version, err := c.View().Version(ctx, o.Ref); version != o.Version || err != nil {
			return err
		}
		if o.Kind == manifest.KindNamespace {
			// Its rules stay for a Workspace that has come since.
			if left, _, err := c.Page(ctx, manifest.KindWorkspace, o.Key.Name, manifest.Selector{}, "", 1); err != nil || len(left.Workspaces) > 0 {
				return err
			}
		}
		es, err := c.DB.EditsOf(ctx, o.Ref)
		if err == nil && len(es) > 0 {
			err = c.DB.KeepEdits(ctx, o.Ref, by, func(records.Edits) records.Edits { return es })
		}
		if err != nil {
			return err
		}
		defer c.DB.Note(ctx, o.Ref)
		return records.Update(ctx, c.DB, o.Ref, by, func(*json.RawMessage) (*json.RawMessage, error) { return nil, nil })
	})
}
