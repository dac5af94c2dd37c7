package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// change creates, updates or deletes an object, or plans to. With an error, the result's ID
// names an object that exists all the same. Left, if not nil, is closed once no one awaits the answer.
func (c *call) change(ctx context.Context, left <-chan struct{}) (result records.Result, err error) {
	if c.Action == Create {
		err = c.withProvider(ctx, func(lease *pool.Lease) (err error) {
			if c.Adopt != "" {
				result, err = c.adopt(ctx, lease)
			} else {
				result, err = c.create(ctx, lease, left)
			}
			return err
		})
		return result, err
	}
	var held *records.Held
	var record *records.Record
	switch {
	case c.Records == nil && !c.DryRun:
		done, err := c.turns.take(ctx, c.Namespace, c.Type.Name, c.ID)
		if err != nil {
			return result, err
		}
		defer done()
	case c.Records == nil:
	case c.DryRun:
		if record, err = c.objects.Get(ctx, c.ID); err != nil {
			return result, err
		}
	default:
		if held, err = c.objects.Hold(ctx, c.ID, c.Who.Name); err != nil {
			return result, err
		}
		defer held.Release(ctx)
		record = held.Record
	}
	if c.IfMatch != "" && !matches(c.IfMatch, etag(record.Revision)) {
		return result, problem.New(http.StatusPreconditionFailed, "precondition_failed", "the object has changed since that ETag").WithHint("read it again")
	}
	if c.amends() {
		return c.amend(ctx, record, held)
	}
	if err := c.checkRecord(ctx, record); err != nil {
		return result, err
	}
	err = c.withProvider(ctx, func(lease *pool.Lease) (err error) {
		result, err = c.alter(ctx, lease, record, held)
		return err
	})
	return result, err
}

func matches(header, tag string) bool {
	for candidate := range strings.SplitSeq(header, ",") {
		candidate = strings.TrimSpace(candidate)
		if candidate == "*" || candidate == tag || `"`+candidate+`"` == tag {
			return true
		}
	}
	return false
}

func (c *call) configure(spec cty.Value, prior model.Prior) (cty.Value, error) {
	config, err := c.Type.Configure(c.Namespace, spec, prior)
	if err == nil {
		c.values = append(c.values, config)
	}
	return config, err
}

func (c *call) create(ctx context.Context, lease *pool.Lease, left <-chan struct{}) (records.Result, error) {
	config, err := c.configure(c.input, model.Prior{})
	if err != nil {
		return records.Result{}, err
	}
	plan, err := lease.Provider.Plan(ctx, c.Type.Name, nil, config)
	if err == nil {
		err = c.checkPlan(ctx, lease.Provider, plan, config, nil)
	}
	if err != nil {
		return records.Result{}, err
	} else if c.DryRun {
		return c.planned(plan)
	}
	if err := c.announce(ctx, plan); err != nil {
		return records.Result{}, err
	}
	object, failure := c.apply(ctx, lease, plan)
	if object == nil {
		return records.Result{}, failure
	}
	c.changed = true
	if c.Records == nil {
		select {
		case <-left:
			return records.Result{}, c.undo(ctx, lease, object, errors.New("its caller left before learning its ID"))
		default:
			return c.stored(http.StatusCreated, &records.Record{ID: c.providerID(object), Object: object}, failure)
		}
	}
	record, err := c.insert(ctx, lease, object, c.input)
	if err != nil {
		return records.Result{}, c.undo(ctx, lease, object, err)
	}
	return c.stored(http.StatusCreated, record, failure)
}

// adopt records an object that exists, and changes nothing in it.
func (c *call) adopt(ctx context.Context, lease *pool.Lease) (result records.Result, err error) {
	object, err := c.current(ctx, lease.Provider, nil, c.Adopt)
	if err != nil {
		return result, err
	}
	spec := c.input
	if spec.LengthInt() == 0 {
		if spec, err = c.guessSpec(ctx, lease.Provider, object); err != nil {
			return result, err
		}
	}
	// Where the provider's ID is of no use, the import ID still keeps one object to one record.
	record := &records.Record{ID: cmp.Or(c.providerID(object), c.Records.Digest("adopted", c.Adopt)), Object: object}
	if record.Spec, err = ctyjson.Marshal(c.Type.Remembered(spec)); err != nil {
		return result, err
	}
	if _, err = c.objects.Get(ctx, record.ID); err == nil {
		err = state.ErrExists
	} else if errors.Is(err, state.ErrNotFound) {
		if c.DryRun {
			if err := c.checkUnowned(ctx, object); err != nil {
				return result, err
			}
			return c.planned(&tofu.Plan{Action: "adopt", Before: object.Value, After: object.Value})
		}
		var done func()
		if done, err = c.own(ctx, object); err == nil {
			defer done()
			err = c.objects.Insert(ctx, record)
		}
	}
	if errors.Is(err, state.ErrExists) {
		return records.Result{ID: record.ID}, problem.New(http.StatusConflict, "already_exists", "the object is recorded already")
	} else if err != nil {
		return result, err
	}
	c.changed = true
	return c.stored(http.StatusCreated, record, nil)
}

// alter updates or deletes. Record is nil without a store, and held also in a dry run.
func (c *call) alter(ctx context.Context, lease *pool.Lease, record *records.Record, held *records.Held) (result records.Result, err error) {
	prior, err := c.current(ctx, lease.Provider, record, c.ID)
	if errors.Is(err, tofu.ErrNotFound) && held != nil && c.Action == Delete {
		return result, cmp.Or(held.Remove(ctx), err)
	} else if err != nil {
		return result, err
	}
	var plan *tofu.Plan
	var spec cty.Value
	if c.Action == Delete {
		plan, err = lease.Provider.PlanDelete(ctx, prior)
	} else {
		plan, spec, err = c.planUpdate(ctx, lease.Provider, record, prior)
	}
	switch {
	case err != nil:
		return result, err
	case c.DryRun:
		return c.planned(plan)
	case plan.Action == tofu.Replace && !c.AllowReplace:
		p := problem.New(http.StatusConflict, "replace_required", "the change needs the object to be deleted and created again")
		p.Attributes = c.Type.Forcing(plan)
		if prior.Tainted {
			p.Detail = "the object's creation failed part of the way, so it must be deleted and created again"
		}
		return result, p.WithHint("repeat the request with allowReplace=true")
	}
	if err := c.announce(ctx, plan); err != nil {
		return result, err
	}
	object, failure := c.apply(ctx, lease, plan)
	if failure != nil && object != nil && object.Value.RawEquals(prior.Value) && object.Tainted == prior.Tainted {
		return result, failure
	}
	c.changed = true
	switch {
	case object == nil && held != nil:
		return records.Result{Status: http.StatusNoContent}, cmp.Or(c.persist(ctx, held.Remove), failure)
	case object == nil:
		return records.Result{Status: http.StatusNoContent}, failure
	case held == nil:
		return c.stored(http.StatusOK, &records.Record{ID: cmp.Or(c.providerID(object), c.ID), Object: object}, failure)
	}
	if failure != nil && !object.Tainted || c.Action == Delete {
		if spec, err = ctyjson.Unmarshal(held.Spec); err != nil {
			return result, err
		}
	}
	if record, err = c.save(ctx, lease, held, object, spec, plan.Action == tofu.Replace); err != nil {
		return result, err
	}
	return c.stored(http.StatusOK, record, failure)
}

// announce audits the intent to apply. So nothing changes while the store cannot be written,
// and a gateway that dies in the middle leaves word of what it was doing.
func (c *call) announce(ctx context.Context, plan *tofu.Plan) error {
	if plan.Action == tofu.NoOp {
		return nil
	}
	if err := c.Audit(ctx, c.entry(access.Succeeded, c.ID, "began to "+string(plan.Action))); err != nil {
		return fmt.Errorf("audit: %w", err)
	}
	return nil
}

func (c *call) apply(ctx context.Context, lease *pool.Lease, plan *tofu.Plan) (*tofu.Object, error) {
	defer context.AfterFunc(ctx, lease.Abandon)()
	object, err := lease.Provider.Apply(ctx, plan)
	if object != nil {
		c.values = append(c.values, object.Value)
	}
	if _, refused := errors.AsType[*tofu.Error](err); err != nil && (!refused || ctx.Err() != nil) {
		c.changed = true
	}
	return object, err
}

func (c *call) planned(plan *tofu.Plan) (records.Result, error) {
	body, err := c.Type.RenderPlan(c.ID, plan, c.sensitive)
	return records.Result{Status: http.StatusOK, Full: body, Public: body}, err
}

// stored returns the result for an object that exists, whether or not the change failed.
func (c *call) stored(status int, record *records.Record, failure error) (records.Result, error) {
	result := records.Result{Status: status, ID: record.ID, Revision: record.Revision}
	if failure != nil {
		return result, failure
	}
	var errFull, errPublic error
	result.Full, errFull = c.Type.Render(record.ID, record.Object.Value, true)
	result.Public, errPublic = c.Type.Render(record.ID, record.Object.Value, false)
	return result, errors.Join(errFull, errPublic)
}

func (c *call) answer(result records.Result) Answer {
	if result.Problem != nil {
		return failed(result.Problem)
	}
	answer := Answer{Status: result.Status, Body: result.Public, ID: result.ID, ETag: etag(result.Revision)}
	if c.sensitive {
		answer.Body = result.Full
	}
	return answer
}
