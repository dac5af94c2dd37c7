package tofu

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Object is the record of one managed object: all that a provider needs to find it again.
// An import cannot rebuild it, so store it, as JSON. It holds secrets in the clear.
// No method of [Provider] changes the Object that it is given.
type Object struct {
	Type          string
	SchemaVersion int64
	Value         cty.Value // wholly known; write-only attributes are null
	Private       []byte    // the provider's own notes

	IdentityVersion int64
	Identity        cty.Value // null unless the type declares one

	// Tainted says that its creation failed part of the way. The next plan replaces it.
	Tainted bool

	// implied is the type of the schema that wrote Value. An upgrade must know where that was dynamic.
	implied cty.Type
}

func (op *operation) object(value, identity cty.Value, private []byte) *Object {
	o := &Object{
		Type:          op.name,
		SchemaVersion: op.schema.Version,
		Value:         op.schema.without(value, isWriteOnly),
		Private:       private,
		implied:       op.schema.ImpliedType(),
	}
	if op.schema.Identity != nil && present(identity) {
		o.Identity, o.IdentityVersion = cty.UnknownAsNull(identity), op.schema.Identity.Version
	}
	return o
}

func fits(v cty.Value, t cty.Type) bool {
	return v.Type() != cty.NilType && t != cty.NilType && (v.Type().Equals(t) || v.Type().TestConformance(t) == nil)
}

func (o Object) storedType() cty.Type {
	if fits(o.Value, o.implied) {
		return o.implied
	}
	return o.Value.Type()
}

type objectJSON struct {
	Type            string     `json:"type"`
	SchemaVersion   int64      `json:"schema_version"`
	Attributes      *typedJSON `json:"attributes"`
	Private         []byte     `json:"private,omitempty"`
	IdentityVersion int64      `json:"identity_version,omitempty"`
	Identity        *typedJSON `json:"identity,omitempty"`
	Tainted         bool       `json:"tainted,omitempty"`
}

type typedJSON struct {
	Type  json.RawMessage `json:"type"`
	Value json.RawMessage `json:"value,omitempty"`

	// Packed stands in for a value that JSON cannot hold, such as a string that is not UTF-8.
	Packed []byte `json:"msgpack,omitempty"`
}

// MarshalJSON writes the object with its types, so that it is read back exactly, with no schema.
func (o Object) MarshalJSON() (_ []byte, err error) {
	if !present(o.Value) {
		return nil, fmt.Errorf("the %s has no value", o.Type)
	}
	out := objectJSON{Type: o.Type, SchemaVersion: o.SchemaVersion, Private: o.Private, IdentityVersion: o.IdentityVersion, Tainted: o.Tainted}
	if out.Attributes, err = encodeTyped(o.Value, o.storedType()); err == nil && !o.Identity.IsNull() {
		out.Identity, err = encodeTyped(o.Identity, o.Identity.Type())
	}
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", o.Type, err)
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads what [Object.MarshalJSON] wrote.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	var in objectJSON
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	if in.Type == "" || in.Attributes == nil {
		return errors.New(`an object needs "type" and "attributes"`)
	}
	read := Object{Type: in.Type, SchemaVersion: in.SchemaVersion, IdentityVersion: in.IdentityVersion, Tainted: in.Tainted}
	if len(in.Private) > 0 {
		read.Private = in.Private
	}
	if read.Value, read.implied, err = in.Attributes.decode(); err == nil && in.Identity != nil {
		read.Identity, _, err = in.Identity.decode()
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", in.Type, err)
	}
	*o = read
	return nil
}

func encodeTyped(v cty.Value, t cty.Type) (_ *typedJSON, err error) {
	var out typedJSON
	if out.Type, err = t.MarshalJSON(); err != nil {
		return nil, err
	}
	if out.Value, err = appendState(nil, v, t); err != nil && v.IsWhollyKnown() {
		out.Packed, err = pack(v, t)
	}
	return &out, err
}

func (j *typedJSON) decode() (v cty.Value, t cty.Type, err error) {
	if t, err = parseType(j.Type); err != nil {
		return v, t, err
	}
	if len(j.Packed) > 0 {
		v, err = unpack(j.Packed, t)
	} else {
		v, err = decodeState(j.Value, j.Type)
	}
	if err == nil && (v.IsNull() || !v.Type().IsObjectType() || !v.IsWhollyKnown()) {
		err = errors.New("the value is not an object")
	}
	return v, t, err
}

func decodeState(value, typ []byte) (cty.Value, error) {
	document := fmt.Appendf(nil, `{"type":%s,"value":%s}`, typ, value)
	node, err := ctyjson.NewScanner(bytes.NewReader(document), ctyjson.Limits{Bytes: len(document), Values: len(document)}).Node()
	if err != nil {
		return cty.NilVal, err
	}
	return new(ctyjson.Decoder).Typed(node)
}

// appendState writes v as a state file does: where t is dynamic, with its type beside it.
func appendState(b []byte, v cty.Value, t cty.Type) (_ []byte, err error) {
	switch {
	case t == cty.DynamicPseudoType && v.Type() != cty.DynamicPseudoType:
		if b, err = ctyjson.AppendType(append(b, `{"type":`...), v); err != nil {
			return nil, err
		}
		if b, err = ctyjson.Append(append(b, `,"value":`...), v); err != nil {
			return nil, err
		}
		return append(b, '}'), nil
	case !present(v) || v.IsMarked() || !t.HasDynamicTypes():
		return ctyjson.Append(b, v)
	}
	brackets := "[]"
	if isMapping(t) {
		brackets = "{}"
	}
	b = append(b, brackets[0])
	for i, it := 0, v.ElementIterator(); it.Next(); i++ {
		key, part := it.Element()
		if i > 0 {
			b = append(b, ',')
		}
		if isMapping(t) {
			if b, err = ctyjson.AppendString(b, key.AsString()); err != nil {
				return nil, err
			}
			b = append(b, ':')
		}
		if b, err = appendState(b, part, partType(t, key, i)); err != nil {
			return nil, err
		}
	}
	return append(b, brackets[1]), nil
}

func partType(t cty.Type, key cty.Value, index int) cty.Type {
	switch {
	case t.IsObjectType():
		return t.AttributeType(key.AsString())
	case t.IsTupleType():
		return t.TupleElementType(index)
	}
	return t.ElementType()
}
