package tofu

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Read returns the object as it is now, or [ErrNotFound] if it is gone.
func (p *Provider) Read(ctx context.Context, object *Object) (*Object, error) {
	op, err := p.beginObject(ctx, object)
	if err != nil {
		return nil, err
	}
	defer op.end()
	return op.read(ctx, object)
}

func (op *operation) read(ctx context.Context, prior *Object) (*Object, error) {
	prior, err := op.upgrade(ctx, prior)
	if err != nil {
		return nil, err
	}
	response, err := op.call(ctx, StepRead, "ReadResource", op.typeName(), op.value("current_state", prior.Value),
		plugin.Set("private", prior.Private), op.identity("current_identity", prior.Identity), op.meta(), capabilities())
	if err != nil {
		return nil, err
	}
	if !response.Has("new_state") {
		return nil, op.fault(StepRead, nil, "It returned nothing, not even null.")
	}
	value, err := op.decodeKnown(StepRead, response.Child("new_state"), op.schema.ImpliedType())
	if err != nil {
		return nil, err
	}
	if value.IsNull() {
		return nil, fmt.Errorf("%s: %w", op.name, ErrNotFound)
	}
	identity, err := op.decodeIdentity(StepRead, response.Child("new_identity"), prior.Identity)
	if err != nil {
		return nil, err
	}
	object := op.object(op.schema.withEmptyBlocks(value), identity, response.Bytes("private"))
	object.Tainted = prior.Tainted
	return object, nil
}

// Import finds an existing object by the ID that its type documents, and reads it. If the
// provider finds none, the error is [ErrNotFound] or, with some, an [*Error].
//
// Many types cannot be imported, and the others lose what the remote system does not
// know, so that the next plan may replace the object. Prefer a stored [Object].
func (p *Provider) Import(ctx context.Context, resourceType, id string) (*Object, error) {
	op, err := p.beginResource(ctx, resourceType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	var c conformer
	c.primitive(cty.StringVal(id), cty.String, nil)
	if id == "" || len(c.problems) > 0 {
		return nil, op.fail(StepConform, nil, "the ID is empty or not valid UTF-8", "")
	}
	return op.adopt(ctx, plugin.Set("id", id))
}

// ImportIdentity is [Provider.Import] by a value of the type's [Schema.Identity].
func (p *Provider) ImportIdentity(ctx context.Context, resourceType string, identity cty.Value) (*Object, error) {
	op, err := p.beginResource(ctx, resourceType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	if op.schema.Identity == nil {
		return nil, op.fail(StepConform, nil, "the type declares no identity; import it by ID", "")
	}
	identity, problems := conformBlock(op.schema.Identity.Block, identity)
	if len(problems) > 0 {
		return nil, op.failAll(StepConform, problems)
	}
	return op.adopt(ctx, op.identity("identity", identity))
}

func (op *operation) adopt(ctx context.Context, which plugin.Field) (*Object, error) {
	response, err := op.call(ctx, StepImport, "ImportResourceState", op.typeName(), which, capabilities())
	if err != nil {
		return nil, err
	}
	var found []plugin.Message
	for _, m := range response.List("imported_resources") {
		if m.Text("type_name") == op.name { // some add related objects of other types
			found = append(found, m)
		}
	}
	if len(found) > 1 {
		return nil, op.fail(StepImport, nil, fmt.Sprintf("The provider found %d objects, not one", len(found)), "")
	}
	var m plugin.Message
	if len(found) == 1 {
		m = found[0]
	}
	value, err := op.decode(StepImport, m.Child("state"), op.schema.ImpliedType())
	if err != nil {
		return nil, err
	}
	if !present(value) {
		return nil, fmt.Errorf("%s: %w", op.name, ErrNotFound)
	}
	identity, err := op.decodeIdentity(StepImport, m.Child("identity"), cty.NilVal)
	if err != nil {
		return nil, err
	}
	return op.read(ctx, op.object(cty.UnknownAsNull(value), identity, m.Bytes("private")))
}

// ReadData validates config and reads a data source.
func (p *Provider) ReadData(ctx context.Context, dataSource string, config cty.Value) (cty.Value, error) {
	op, err := p.beginOn(ctx, "data source", p.schema.DataSources, dataSource)
	if err != nil {
		return cty.NilVal, err
	}
	defer op.end()
	if config, err = op.validate(ctx, "ValidateDataResourceConfig", config); err != nil {
		return cty.NilVal, err
	}
	response, err := op.call(ctx, StepRead, "ReadDataSource", op.typeName(), op.value("config", config), op.meta(), capabilities())
	if err != nil {
		return cty.NilVal, err
	}
	return op.result(StepRead, response.Child("state"))
}

// result reads an object that must be there, and wholly known.
func (op *operation) result(step Step, m plugin.Message) (cty.Value, error) {
	value, err := op.decodeKnown(step, m, op.schema.ImpliedType())
	if err != nil {
		return cty.NilVal, err
	}
	if value.IsNull() {
		return cty.NilVal, op.fault(step, nil, "It returned no object.")
	}
	return value, nil
}
