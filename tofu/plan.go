package tofu

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Action is what a [Plan] would do.
type Action string

// Replace deletes the object, then creates another.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Plan is a change to one object. Its fields are for reading: changing them does not
// change what [Provider.Apply] does.
type Plan struct {
	Type   string
	Action Action
	Before cty.Value // null for Create
	After  cty.Value // null for Delete; unknown where only applying can tell

	// ReplacePaths are the changes that force a Replace, in order. A tainted object needs none.
	ReplacePaths []cty.Path

	typeName string
	schema   *Schema
	prior    *Object
	changes  []change // in the order of applying
}

// A change is one call of apply, as the provider planned it.
type change struct {
	prior    *Object   // nil to create
	config   cty.Value // null to delete
	planned  cty.Value
	identity cty.Value
	private  []byte
}

// Validate checks a resource's configuration against its schema, and has the provider check it.
func (p *Provider) Validate(ctx context.Context, resourceType string, config cty.Value) error {
	schema, err := lookUp("resource type", p.schema.Resources, resourceType)
	if err != nil {
		return err
	}
	op, err := p.begin(ctx, resourceType)
	if err != nil {
		return err
	}
	defer op.end()
	op.schema = schema
	_, err = op.validate(ctx, "ValidateResourceConfig", config)
	return err
}

// Plan validates config and plans what would make prior match it, or create it if prior
// is nil. It does not read the object: to notice changes made elsewhere, call
// [Provider.Read] first.
func (p *Provider) Plan(ctx context.Context, resourceType string, prior *Object, config cty.Value) (*Plan, error) {
	if prior != nil && prior.Type != resourceType {
		return nil, fmt.Errorf("plan %s: the object is a %s", resourceType, prior.Type)
	}
	op, err := p.beginResource(ctx, resourceType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	return op.plan(ctx, prior, config)
}

// PlanDelete plans the deletion of an object, which the provider may refuse.
func (p *Provider) PlanDelete(ctx context.Context, object *Object) (*Plan, error) {
	op, err := p.beginObject(ctx, object)
	if err != nil {
		return nil, err
	}
	defer op.end()
	if object, err = op.upgrade(ctx, object); err != nil {
		return nil, err
	}
	return op.planDelete(ctx, object)
}

func (op *operation) newPlan(action Action, prior *Object, changes ...change) *Plan {
	plan := &Plan{Type: op.name, Action: action, Before: op.null(), typeName: op.name, schema: op.schema, changes: changes}
	if prior != nil {
		plan.prior, plan.Before = new(*prior), prior.Value
	}
	plan.After = plan.Before
	if len(changes) > 0 {
		plan.After = changes[len(changes)-1].planned
	}
	return plan
}

func (op *operation) plan(ctx context.Context, prior *Object, config cty.Value) (*Plan, error) {
	config, err := op.validate(ctx, "ValidateResourceConfig", config)
	if err != nil {
		return nil, err
	}
	if prior == nil {
		create, _, err := op.planChange(ctx, nil, config)
		if err != nil {
			return nil, err
		}
		return op.newPlan(Create, nil, create), nil
	}
	if prior, err = op.upgrade(ctx, prior); err != nil {
		return nil, err
	}
	if prior.Tainted {
		return op.planReplace(ctx, prior, config, nil)
	}
	update, forced, err := op.planChange(ctx, prior, config)
	switch {
	case err != nil:
		return nil, err
	case len(forced) > 0:
		return op.planReplace(ctx, prior, config, forced)
	case same(prior.Value, update.planned):
		return op.newPlan(NoOp, prior), nil
	}
	return op.newPlan(Update, prior, update), nil
}

// planReplace plans both halves now, so that nothing is deleted for a creation that cannot be planned.
func (op *operation) planReplace(ctx context.Context, prior *Object, config cty.Value, forced []cty.Path) (*Plan, error) {
	create, _, err := op.planChange(ctx, nil, config)
	if err != nil {
		return nil, err
	}
	deletion, err := op.planDelete(ctx, prior)
	if err != nil {
		return nil, err
	}
	plan := op.newPlan(Replace, prior, deletion.changes[0], create)
	plan.ReplacePaths = forced
	return plan, nil
}

func (op *operation) planDelete(ctx context.Context, prior *Object) (*Plan, error) {
	if !op.provider.schema.planDestroy {
		return op.newPlan(Delete, prior, change{prior: new(*prior), config: op.null(), planned: op.null(), identity: prior.Identity, private: prior.Private}), nil
	}
	deletion, _, err := op.askPlan(ctx, prior, op.null(), op.null())
	if err != nil {
		return nil, err
	}
	if !deletion.planned.IsNull() {
		return nil, op.fault(StepPlan, nil, "It planned to keep an object that is to be deleted.")
	}
	return op.newPlan(Delete, prior, deletion), nil
}

// planChange plans a creation or an update, and says which changes cannot be made in place.
func (op *operation) planChange(ctx context.Context, prior *Object, config cty.Value) (change, []cty.Path, error) {
	before, visible := op.valueOf(prior), op.schema.without(config, isWriteOnly)
	c, response, err := op.askPlan(ctx, prior, config, op.schema.propose(before, visible))
	if err != nil {
		return c, nil, err
	}
	if !present(c.planned) {
		return c, nil, op.fault(StepPlan, nil, "It planned no object.")
	}
	// The older SDK cannot keep to these rules, and says so.
	if !response.Bool("legacy_type_system") {
		var check checker
		check.planned(op.schema.Block, before, visible, c.planned, nil)
		if len(check.faults) > 0 {
			return c, nil, op.failAll(StepPlan, check.faults)
		}
	}
	c.planned = op.schema.without(c.planned, isWriteOnly)
	if prior == nil {
		return c, nil, nil
	}
	forced, err := op.forcing(response.List("requires_replace"), before, c.planned)
	return c, forced, err
}

func (op *operation) valueOf(o *Object) cty.Value {
	if o == nil {
		return op.null()
	}
	return o.Value
}

func (op *operation) askPlan(ctx context.Context, prior *Object, config, proposed cty.Value) (change, plugin.Message, error) {
	c := change{config: config}
	if prior != nil {
		c.prior, c.identity, c.private = new(*prior), prior.Identity, prior.Private
	}
	response, err := op.call(ctx, StepPlan, "PlanResourceChange", op.typeName(),
		op.value("prior_state", op.valueOf(prior)), op.value("proposed_new_state", proposed), op.value("config", config),
		plugin.Set("prior_private", c.private), op.identity("prior_identity", c.identity), op.meta(), capabilities())
	if err != nil {
		return c, response, err
	}
	c.private = response.Bytes("planned_private")
	if c.planned, err = op.decode(StepPlan, response.Child("planned_state"), op.schema.ImpliedType()); err == nil {
		c.identity, err = op.decodeIdentity(StepPlan, response.Child("planned_identity"), c.identity)
	}
	return c, response, err
}

// forcing keeps those of the listed paths whose values change. Providers list others too.
func (op *operation) forcing(listed []plugin.Message, before, after cty.Value) ([]cty.Path, error) {
	var forced []cty.Path
	for _, m := range listed {
		path := decodePath(m)
		was, wasThere := follow(before, path)
		will, willBeThere := follow(after, path)
		a := op.schema.AttributeAt(path)
		switch {
		case a != nil && a.WriteOnly: // null on both sides, so the provider alone can tell
			forced = append(forced, path)
		case !wasThere && !willBeThere:
			return nil, op.fault(StepPlan, path, "It asked for a replacement because of a value that does not exist.")
		case !same(was, will):
			forced = append(forced, path)
		}
	}
	slices.SortFunc(forced, func(a, b cty.Path) int { return strings.Compare(FormatPath(a), FormatPath(b)) })
	return slices.CompactFunc(forced, cty.Path.Equals), nil
}

// follow returns the value at path, or as far along it as the value is known.
func follow(v cty.Value, path cty.Path) (cty.Value, bool) {
	for _, step := range path {
		if !v.IsKnown() {
			break
		}
		if index, ok := step.(cty.IndexStep); ok && v.Type().IsObjectType() && index.Key.Type() == cty.String {
			step = cty.GetAttrStep{Name: index.Key.AsString()}
		} else if name, ok := step.(cty.GetAttrStep); ok && v.Type().IsMapType() {
			step = cty.IndexStep{Key: cty.StringVal(name.Name)}
		}
		next, err := recovering(func() (cty.Value, error) { return step.Apply(v) })
		if err != nil {
			return cty.NilVal, false
		}
		v = next
	}
	return v, true
}
