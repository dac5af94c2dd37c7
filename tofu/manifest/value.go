package manifest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
)

// Value is free-form data: text, an exact number, a bool, null, a tuple or an
// object. The zero Value is written as null.
type Value struct{ cty.Value }

// MarshalJSON writes plain JSON with every digit.
func (v Value) MarshalJSON() ([]byte, error) {
	if v.Type() == cty.NilType {
		return []byte("null"), nil
	}
	return ctyjson.Marshal(v.Value)
}

// UnmarshalJSON reads plain JSON with every digit.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	v.Value, err = ctyjson.Unmarshal(data)
	return err
}

// Equal reports whether v and other have the same type and content.
func (v Value) Equal(other Value) bool { return v.RawEquals(other.Value) }
