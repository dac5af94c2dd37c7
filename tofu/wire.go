package tofu

import (
	"bytes"
	"errors"
	"fmt"

	rawmsgpack "github.com/vmihailenco/msgpack/v5"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/nigari-dev/nigari/internal/plugin"
)

func capabilities() plugin.Field {
	return plugin.Within("client_capabilities", plugin.Set("write_only_attributes_allowed", true))
}

func (op *operation) typeName() plugin.Field { return plugin.Set("type_name", op.name) }

func (op *operation) null() cty.Value { return cty.NullVal(op.schema.ImpliedType()) }

// value encodes a value of the operation's schema. A failure is reported by the next call.
func (op *operation) value(name string, v cty.Value) plugin.Field {
	return op.typed(name, v, op.schema.ImpliedType())
}

func (op *operation) typed(name string, v cty.Value, t cty.Type) plugin.Field {
	data, err := pack(v, t)
	op.unsent = errors.Join(op.unsent, err)
	return plugin.Within(name, plugin.Set("msgpack", data))
}

func (op *operation) identity(name string, v cty.Value) plugin.Field {
	if op.schema.Identity == nil || v.IsNull() {
		return nil
	}
	return plugin.Within(name, op.typed("identity_data", v, op.schema.Identity.ImpliedType()))
}

// meta is the null that OpenTofu sends for a module with no provider_meta block.
func (op *operation) meta() plugin.Field {
	if !op.provider.schema.hasMeta {
		return nil
	}
	return op.typed("provider_meta", cty.NullVal(cty.EmptyObject), cty.EmptyObject)
}

// decode reads a value of type t from a response. An absent one is null.
func (op *operation) decode(step Step, m plugin.Message, t cty.Type) (cty.Value, error) {
	v, err := recovering(func() (cty.Value, error) {
		switch {
		case m.Has("msgpack"):
			return unpack(m.Bytes("msgpack"), t)
		case m.Has("json"):
			return ctyjson.Unmarshal(m.Bytes("json"), t)
		}
		return cty.NullVal(t), nil
	})
	if err != nil {
		at, _ := errors.AsType[cty.PathError](err)
		return cty.NullVal(t), op.fault(step, at.Path, "A value does not fit its schema: "+err.Error()+".")
	}
	return v, nil
}

// decodeKnown is decode for a value that may have no unknown part.
func (op *operation) decodeKnown(step Step, m plugin.Message, t cty.Type) (cty.Value, error) {
	v, err := op.decode(step, m, t)
	if err != nil || v.IsWhollyKnown() {
		return v, err
	}
	return cty.UnknownAsNull(v), op.fault(step, firstUnknown(v), "It left the value unknown.")
}

func firstUnknown(v cty.Value) cty.Path {
	for path, part := range cty.DeepValues(v) {
		if !part.IsKnown() {
			return path.Copy()
		}
	}
	return nil
}

// decodeIdentity returns the identity in m, or else the earlier one.
func (op *operation) decodeIdentity(step Step, m plugin.Message, earlier cty.Value) (cty.Value, error) {
	if op.schema.Identity == nil {
		return cty.NilVal, nil
	}
	v, err := op.decode(step, m.Child("identity_data"), op.schema.Identity.ImpliedType())
	if v.IsNull() {
		return earlier, err
	}
	return v, nil
}

func decodePath(m plugin.Message) (path cty.Path) {
	for _, step := range m.List("steps") {
		switch {
		case step.Has("attribute_name"):
			path = path.GetAttr(step.Text("attribute_name"))
		case step.Has("element_key_string"):
			path = path.IndexString(step.Text("element_key_string"))
		case step.Has("element_key_int"):
			path = path.Index(cty.NumberIntVal(step.Int("element_key_int")))
		}
	}
	return path
}

func pack(v cty.Value, t cty.Type) ([]byte, error) {
	return recovering(func() ([]byte, error) { return msgpack.Marshal(v, t) })
}

// unpack first checks that the data is all there, since cty allocates whatever a length claims.
func unpack(data []byte, t cty.Type) (cty.Value, error) {
	if err := rawmsgpack.NewDecoder(bytes.NewReader(data)).Skip(); err != nil {
		return cty.NilVal, fmt.Errorf("malformed value: %w", err)
	}
	return recovering(func() (cty.Value, error) { return msgpack.Unmarshal(data, t) })
}

// recovering guards against cty's codecs, which panic on some malformed input.
func recovering[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("malformed value: %v", r)
		}
	}()
	return f()
}
