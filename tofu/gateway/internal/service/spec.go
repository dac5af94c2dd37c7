package service

import (
	"context"
	"errors"
	"net/http"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// maxRefusals bounds the attributes that are dropped from a guess, one for each call to the provider.
const maxRefusals = 100

// planUpdate plans a PUT or a PATCH, and returns the spec to record. Record is nil without a store.
func (c *call) planUpdate(ctx context.Context, provider *tofu.Provider, record *records.Record, object *tofu.Object) (_ *tofu.Plan, spec cty.Value, err error) {
	prior := model.Prior{Value: object.Value}
	base, recorded := cty.EmptyObjectVal, object.Value
	switch {
	case record != nil:
		prior.Spec, err = ctyjson.Unmarshal(record.Spec)
		base, recorded = prior.Spec, record.Object.Value
	case c.buildsOnBase():
		base, err = c.guessSpec(ctx, provider, object)
	}
	if err != nil {
		return nil, spec, err
	}
	var config cty.Value
	planFrom := func(base cty.Value) (plan *tofu.Plan, err error) {
		if spec, err = c.specFrom(model.Prior{Value: object.Value, Spec: base}, recorded); err != nil {
			return nil, err
		}
		if config, err = c.configure(spec, prior); err != nil {
			return nil, err
		}
		return provider.Plan(ctx, c.Type.Name, object, config)
	}
	plan, err := planFrom(base)
	if refusal, ok := errors.AsType[*tofu.Error](err); ok && refusal.Step == tofu.StepValidate && record != nil && c.buildsOnBase() {
		// The recorded base may be at fault, if it holds the provider's blanks for what is unset.
		if mended := c.acceptable(ctx, provider, object, base, true); !mended.RawEquals(base) {
			plan, err = planFrom(mended)
		}
	}
	if err == nil && record == nil && (c.DryRun || plan.Action == tofu.Replace) {
		if value, differs := c.Type.Unimported(object.Value, config); differs {
			assumed := *object
			assumed.Value = value
			plan, err = provider.Plan(ctx, c.Type.Name, &assumed, config)
		}
	}
	if err != nil {
		return nil, spec, err
	}
	if plan.Action == tofu.Replace {
		if path := c.Type.LostName(c.providerID(object), base, plan); path != "" {
			p := problem.New(http.StatusUnprocessableEntity, "invalid_configuration", "the change needs a replacement, which would have no %s; nothing was deleted", path)
			p.Errors = []problem.Fault{{Path: path, Message: "names the object, and is no longer set"}}
			return nil, spec, p.WithHint("send it again; in a patch, an array replaces a whole block, and an object changes a part of it")
		}
	}
	return plan, spec, c.checkPlan(ctx, provider, plan, config, record)
}

// buildsOnBase reports whether the request's body means something only with what was last sent.
func (c *call) buildsOnBase() bool {
	return c.Action == Patch || c.Action == Update && c.Type.Resent(c.input)
}

func (c *call) specFrom(prior model.Prior, recorded cty.Value) (spec cty.Value, err error) {
	switch {
	case !c.buildsOnBase():
		return c.input, nil
	case c.Action == Patch:
		spec = c.Type.WithoutComputed(c.Type.Patch(c.Type.Remembered(prior.Spec), c.input), true)
	default:
		if spec, err = c.Type.Resend(c.input, prior, recorded); err != nil {
			return spec, err
		}
	}
	return spec, c.Type.Validate(spec)
}

// guessSpec finds a spec for an imported object: one that the provider accepts and that, as far as
// any can, plans no change.
func (c *call) guessSpec(ctx context.Context, provider *tofu.Provider, object *tofu.Object) (cty.Value, error) {
	whole, err := c.Type.SpecOf(object.Value)
	if err != nil {
		return whole, err
	}
	lean := c.Type.WithoutBlanks(whole)
	for _, start := range []cty.Value{lean, c.Type.WithoutOptionalComputed(lean)} {
		spec := c.acceptable(ctx, provider, object, start, false)
		plan, err := c.try(ctx, provider, object, spec)
		if _, refused := errors.AsType[*tofu.Error](err); refused {
			continue
		} else if err != nil {
			return spec, err
		}
		if fuller, differs := c.Type.Restore(spec, whole, plan); differs && plan.Action != tofu.NoOp {
			fuller = c.acceptable(ctx, provider, object, fuller, true)
			if _, err := c.try(ctx, provider, object, fuller); err == nil {
				return fuller, nil
			}
		}
		return spec, nil
	}
	// An import may lack something that is required. A patch can supply it.
	return c.acceptable(ctx, provider, object, lean, true), nil
}

func (c *call) try(ctx context.Context, provider *tofu.Provider, object *tofu.Object, spec cty.Value) (*tofu.Plan, error) {
	config, err := c.configure(spec, model.Prior{Value: object.Value})
	if err != nil {
		return nil, &tofu.Error{Step: tofu.StepValidate, Diagnostics: []tofu.Diagnostic{{Summary: err.Error()}}}
	}
	return provider.Plan(ctx, c.Type.Name, object, config)
}

// acceptable drops from a spec the optional attributes that the provider refuses, or only the blank ones among them.
func (c *call) acceptable(ctx context.Context, provider *tofu.Provider, object *tofu.Object, spec cty.Value, onlyBlank bool) cty.Value {
	for range maxRefusals {
		config, err := c.Type.Configure(c.Namespace, spec, model.Prior{Value: object.Value})
		if err == nil {
			err = provider.Validate(ctx, c.Type.Name, config)
		}
		refusal, refused := errors.AsType[*tofu.Error](err)
		if !refused {
			break
		}
		less, dropped := c.Type.WithoutRefused(spec, refusal, onlyBlank)
		if !dropped {
			break
		}
		spec = less
	}
	return spec
}
