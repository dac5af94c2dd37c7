package tofu

import (
	"context"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// Upgrade brings a stored object to the provider's schema, and returns it as it is if it
// is there already. Every method that takes an [Object] does this first. An object of a
// later schema than the provider's is refused with [ErrNewerSchema].
func (p *Provider) Upgrade(ctx context.Context, object *Object) (*Object, error) {
	op, err := p.beginObject(ctx, object)
	if err != nil {
		return nil, err
	}
	defer op.end()
	return op.upgrade(ctx, object)
}

// UpgradeJSON makes an object of the "attributes" and "schema_version" of an instance
// in an OpenTofu state file. The caller adds its private data and whether it is tainted.
func (p *Provider) UpgradeJSON(ctx context.Context, resourceType string, schemaVersion int64, attributes []byte) (*Object, error) {
	op, err := p.beginResource(ctx, resourceType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	value, err := op.upgradeState(ctx, schemaVersion, attributes)
	if err != nil {
		return nil, err
	}
	return op.object(value, cty.NilVal, nil), nil
}

func (op *operation) upgrade(ctx context.Context, o *Object) (_ *Object, err error) {
	if !present(o.Value) || !o.Value.IsWhollyKnown() || o.Value.ContainsMarked() {
		return nil, op.fail(StepUpgrade, nil, "The object's value is null, unknown or marked", "")
	}
	// Providers add and remove attributes without raising the version.
	current := o.SchemaVersion == op.schema.Version && fits(o.Value, op.schema.ImpliedType())
	id := op.schema.Identity
	currentIdentity := id == nil || o.Identity.IsNull() || o.IdentityVersion == id.Version && fits(o.Identity, id.ImpliedType())
	if current && currentIdentity {
		return o, nil
	}
	value, identity := o.Value, o.Identity
	if !current {
		state, err := appendState(nil, o.Value, o.storedType())
		if err != nil {
			return nil, op.fail(StepUpgrade, nil, "The object cannot be written as JSON", err.Error())
		}
		if value, err = op.upgradeState(ctx, o.SchemaVersion, state); err != nil {
			return nil, err
		}
	}
	if !currentIdentity {
		if identity, err = op.upgradeIdentity(ctx, o); err != nil {
			return nil, err
		}
	}
	upgraded := op.object(value, identity, o.Private)
	upgraded.Tainted = o.Tainted
	return upgraded, nil
}

func (op *operation) upgradeState(ctx context.Context, version int64, state []byte) (cty.Value, error) {
	if version > op.schema.Version {
		return cty.NilVal, op.newer("schema", version, op.schema.Version)
	}
	response, err := op.call(ctx, StepUpgrade, "UpgradeResourceState",
		op.typeName(), plugin.Set("version", version), plugin.Within("raw_state", plugin.Set("json", state)))
	if err != nil {
		return cty.NilVal, err
	}
	value, err := op.decodeKnown(StepUpgrade, response.Child("upgraded_state"), op.schema.ImpliedType())
	if err == nil && value.IsNull() {
		err = op.fault(StepUpgrade, nil, "It returned no object.")
	}
	return value, err
}

func (op *operation) upgradeIdentity(ctx context.Context, o *Object) (cty.Value, error) {
	if o.IdentityVersion > op.schema.Identity.Version {
		return cty.NilVal, op.newer("identity", o.IdentityVersion, op.schema.Identity.Version)
	}
	state, err := appendState(nil, o.Identity, o.Identity.Type())
	if err != nil {
		return cty.NilVal, op.fail(StepUpgrade, nil, "The identity cannot be written as JSON", err.Error())
	}
	response, err := op.call(ctx, StepUpgrade, "UpgradeResourceIdentity",
		op.typeName(), plugin.Set("version", o.IdentityVersion), plugin.Within("raw_identity", plugin.Set("json", state)))
	if err != nil {
		return cty.NilVal, err
	}
	return op.decodeIdentity(StepUpgrade, response.Child("upgraded_identity"), cty.NilVal)
}

func (op *operation) newer(what string, stored, known int64) error {
	return fmt.Errorf("%s: %w: its %s has version %d, and %s knows up to %d; use a later version of the provider",
		op.name, ErrNewerSchema, what, stored, op.provider.name, known)
}
