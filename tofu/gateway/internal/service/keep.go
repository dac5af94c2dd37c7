package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

const (
	maxID = 2048
	// patience is how long a write that records a change is tried.
	patience = time.Minute
)

// persist repeats a write until the store takes it or refuses it for good, even after ctx has ended.
func (c *call) persist(ctx context.Context, write func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		err := write(ctx)
		if err == nil || errors.Is(err, state.ErrExists) || errors.Is(err, state.ErrLockLost) || errors.Is(err, state.ErrTooLarge) || isOwnedElsewhere(err) {
			return err
		}
		c.Log.Warn("a change is not recorded yet", "type", c.Type.Name, "namespace", c.Namespace, "error", err)
		if sleep.For(ctx, pause) != nil {
			return err
		}
	}
}

// providerID returns the object's id attribute, or "" if that cannot name it in a URL.
func (c *call) providerID(object *tofu.Object) string {
	id := model.Attribute(object.Value, "id")
	if a := c.Type.Block.Attributes["id"]; a == nil || a.Sensitive || id.IsNull() {
		return ""
	}
	if id.Type() == cty.Number {
		text, _ := ctyjson.Marshal(id)
		return string(text)
	}
	// "none" and "-" are what providers put where the true ID is a secret.
	if id.Type() != cty.String || len(id.AsString()) > maxID-32 || slices.Contains([]string{"none", "-", ".", ".."}, id.AsString()) {
		return ""
	}
	return id.AsString()
}

// insert records a new object under the provider's ID or, if another has that, under a longer one.
func (c *call) insert(ctx context.Context, lease *pool.Lease, object *tofu.Object, spec cty.Value) (*records.Record, error) {
	remembered, err := ctyjson.Marshal(c.Type.Remembered(spec))
	if err != nil {
		return nil, err
	}
	var done func()
	err = c.persist(ctx, func(limited context.Context) (err error) {
		// The lock outlives this attempt, so it takes the attempt's deadline but not its end.
		deadline, _ := limited.Deadline()
		holding, cancel := context.WithDeadline(context.WithoutCancel(limited), deadline)
		unlock, err := c.own(holding, object)
		if err != nil {
			cancel()
			return err
		}
		done = func() { unlock(); cancel() }
		return nil
	})
	if err != nil {
		return nil, &doubtError{err}
	}
	defer done()
	try := func(id string) (*records.Record, error) {
		record := &records.Record{ID: id, Object: object, Spec: remembered}
		return record, c.persist(ctx, func(ctx context.Context) error { return c.objects.Insert(ctx, record) })
	}
	id := c.providerID(object)
	if id == "" {
		return try(records.Nonce())
	}
	record, err := try(id)
	if errors.Is(err, state.ErrExists) && c.supersede(ctx, lease, id, object) {
		record, err = try(id)
	}
	if errors.Is(err, state.ErrExists) {
		return try(id + "~" + records.Nonce())
	}
	return record, err
}

// supersede removes the record under id if it stands for an object that was deleted elsewhere,
// and that the new one has taken the place of.
func (c *call) supersede(ctx context.Context, lease *pool.Lease, id string, object *tofu.Object) bool {
	if !c.remote() || id == c.ID {
		return false
	}
	held, err := c.objects.Hold(ctx, id, c.Who.Name)
	if err != nil {
		return errors.Is(err, state.ErrNotFound)
	}
	defer held.Release(ctx)
	earlier, err := lease.Provider.Read(ctx, held.Object)
	if err != nil {
		return false
	}
	later, err := lease.Provider.Read(ctx, object)
	return err == nil && c.Type.Alike(earlier.Value, later.Value) && held.Remove(ctx) == nil
}

// save records a changed object. One whose ID has changed moves to the new ID.
func (c *call) save(ctx context.Context, lease *pool.Lease, held *records.Held, object *tofu.Object, spec cty.Value, replaced bool) (*records.Record, error) {
	if id := c.providerID(object); id == "" || id == c.providerID(held.Object) || id == held.ID {
		remembered, err := ctyjson.Marshal(c.Type.Remembered(spec))
		if err != nil {
			return nil, err
		}
		if was := held.Object; bytes.Equal(remembered, held.Spec) && was.Value.RawEquals(object.Value) && bytes.Equal(was.Private, object.Private) && !replaced {
			return held.Record, nil
		}
		held.Object, held.Spec = object, remembered
		if err = c.persist(ctx, held.Save); err == nil || !replaced {
			return held.Record, err
		}
	}
	record, err := c.insert(ctx, lease, object, spec)
	if isOwnedElsewhere(err) && replaced {
		return nil, cmp.Or(c.persist(ctx, held.Remove), err)
	} else if err != nil && replaced {
		return nil, c.undo(ctx, lease, object, err)
	} else if err != nil {
		c.Log.Error("an object has a new ID that could not be recorded; adopt it", "type", c.Type.Name, "namespace", c.Namespace, "id", c.providerID(object))
		return nil, err
	}
	if err := c.persist(ctx, held.Remove); err != nil {
		c.Log.Error("the record of an object's earlier ID remains", "type", c.Type.Name, "namespace", c.Namespace, "id", held.ID, "error", err.Error())
	}
	return record, nil
}

// A doubtError means that an object was not recorded because it is, or may be, another namespace's.
type doubtError struct{ error }

func (e *doubtError) Unwrap() error { return e.error }

// undo deletes a new object that no one would know of, unless it may be another namespace's.
func (c *call) undo(ctx context.Context, lease *pool.Lease, object *tofu.Object, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.timeout)
	defer cancel()
	defer context.AfterFunc(ctx, lease.Abandon)()
	id := c.providerID(object)
	log := c.Log.With("type", c.Type.Name, "namespace", c.Namespace, "id", id, "cause", cause)
	if isOwnedElsewhere(cause) {
		return cause
	} else if _, doubt := errors.AsType[*doubtError](cause); doubt {
		log.Error("a new object could not be recorded, and may be another namespace's; adopt it or delete it by hand")
		return uncertain("the object could not be recorded, and was not deleted since its owner is not known; the provider's ID for it is %q", id)
	}
	if err := lease.Provider.Delete(ctx, object); err != nil {
		log.Error("a new object could be neither recorded nor deleted; adopt it or delete it by hand", "error", c.masked(err.Error()))
		return uncertain("the object was created, and could be neither recorded nor deleted; the provider's ID for it is %q", id)
	}
	log.Warn("a new object could not be recorded, and was deleted")
	c.changed = c.Action != Create
	return problem.Unavailable("not_recorded", "the new object could not be recorded, so it was deleted again")
}
