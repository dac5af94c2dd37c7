package tofu

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Apply carries out a plan, which may come from another process of the same provider
// with the same configuration.
//
// It returns the record to keep, even with an error: the new object, a tainted one if
// its creation failed part of the way, the earlier one if that is all that is known, or
// nil if there is none.
//
// Once it has begun, ctx no longer ends it, since the answer may be the only record of a
// new object. To give up on it, use [Provider.Shutdown].
func (p *Provider) Apply(ctx context.Context, plan *Plan) (*Object, error) {
	if plan == nil || plan.schema == nil {
		return nil, errors.New("apply: the plan was not made by Plan or PlanDelete")
	}
	op, err := p.beginResource(ctx, plan.typeName)
	if err != nil {
		return plan.prior, err
	}
	defer op.end()
	if op.schema.Version != plan.schema.Version || !op.schema.ImpliedType().Equals(plan.schema.ImpliedType()) {
		return plan.prior, fmt.Errorf("apply %s: another version of the provider made the plan; plan again", op.name)
	}
	return op.apply(ctx, plan)
}

func (op *operation) apply(ctx context.Context, plan *Plan) (_ *Object, err error) {
	object := plan.prior
	if err := ctx.Err(); err != nil {
		return object, err
	}
	for _, c := range plan.changes {
		if object, err = op.applyChange(context.WithoutCancel(ctx), c); err != nil {
			break
		}
	}
	return object, err
}

func (op *operation) applyChange(ctx context.Context, c change) (*Object, error) {
	response, err := op.call(ctx, StepApply, "ApplyResourceChange", op.typeName(),
		op.value("prior_state", op.valueOf(c.prior)), op.value("planned_state", c.planned), op.value("config", c.config),
		plugin.Set("planned_private", c.private), op.identity("planned_identity", c.identity), op.meta())
	value, valueErr := op.decodeKnown(StepApply, response.Child("new_state"), op.schema.ImpliedType())
	identity, identityErr := op.decodeIdentity(StepApply, response.Child("new_identity"), c.identity)
	for _, next := range []error{valueErr, identityErr} {
		if err == nil {
			err = next
		}
	}
	if err == nil {
		err = op.checkApplied(c.planned, value, response.Bool("legacy_type_system"))
	}
	switch {
	case value.IsNull() && err != nil:
		return c.prior, err
	case value.IsNull():
		return nil, nil
	}
	object := op.object(value, identity, response.Bytes("private"))
	object.Tainted = err != nil && (c.prior == nil || c.prior.Tainted)
	return object, err
}

func (op *operation) checkApplied(planned, actual cty.Value, legacy bool) error {
	switch {
	case planned.IsNull() && !actual.IsNull():
		return op.fault(StepApply, nil, "It returned the object that it was to delete.")
	case !planned.IsNull() && actual.IsNull():
		return op.fault(StepApply, nil, "It returned no object.")
	case legacy:
		return nil
	}
	var check checker
	check.applied(planned, actual, nil)
	return op.failAll(StepApply, check.faults)
}

// Create plans and applies a new object. As with [Provider.Apply], an object that comes
// with an error exists, and is tainted.
func (p *Provider) Create(ctx context.Context, resourceType string, config cty.Value) (*Object, error) {
	op, err := p.beginResource(ctx, resourceType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	plan, err := op.plan(ctx, nil, config)
	if err != nil {
		return nil, err
	}
	return op.apply(ctx, plan)
}

// Update reads an object and changes it in place to match config, which is the whole
// configuration. It returns a [*ReplaceError] rather than replace the object.
//
// It returns the record to keep even with an error, unless that is [ErrNotFound].
func (p *Provider) Update(ctx context.Context, object *Object, config cty.Value) (*Object, error) {
	op, err := p.beginObject(ctx, object)
	if err != nil {
		return object, err
	}
	defer op.end()
	current, err := op.read(ctx, object)
	if errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if err != nil {
		return object, err
	}
	plan, err := op.plan(ctx, current, config)
	if err != nil {
		return current, err
	}
	if plan.Action == Replace {
		return current, &ReplaceError{Plan: plan}
	}
	return op.apply(ctx, plan)
}

// Delete reads an object and deletes it. One that is gone already is no error.
// After an error, keep the record.
func (p *Provider) Delete(ctx context.Context, object *Object) error {
	op, err := p.beginObject(ctx, object)
	if err != nil {
		return err
	}
	defer op.end()
	current, err := op.read(ctx, object)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	plan, err := op.planDelete(ctx, current)
	if err == nil {
		_, err = op.apply(ctx, plan)
	}
	return err
}
