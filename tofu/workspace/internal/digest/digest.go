package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Digester hashes a sequence of values so that no two sequences run together.
type Digester struct{ Hash hash.Hash }

// New returns a Digester that has hashed nothing.
func New() Digester { return Digester{sha256.New()} }

// Text adds some texts.
func (d Digester) Text(texts ...string) {
	for _, text := range texts {
		fmt.Fprintf(d.Hash, "%d:%s", len(text), text)
	}
}

// Flag adds a bool.
func (d Digester) Flag(b bool) { fmt.Fprint(d.Hash, b) }

// JSON adds part of a manifest, which was validated and so can be marshalled.
func (d Digester) JSON(v any) {
	data, _ := json.Marshal(v)
	d.Text(string(data))
}

// Value adds what JSON would keep of v, which is all that reaches OpenTofu, and its unknowns.
func (d Digester) Value(v cty.Value) {
	switch {
	case v == cty.NilVal || v.IsNull():
		d.Text("null")
	case !v.IsKnown():
		d.Text("unknown")
	case v.Type() == cty.String:
		d.Text("string", v.AsString())
	case v.Type() == cty.Number:
		d.Text("number", v.AsBigFloat().Text('p', 0))
	case v.Type() == cty.Bool:
		d.Flag(v.True())
	default:
		keyed := v.Type().IsObjectType() || v.Type().IsMapType()
		d.Text("open")
		d.Flag(keyed)
		for key, element := range v.Elements() {
			if keyed {
				d.Text("key", key.AsString())
			}
			d.Value(element)
		}
		d.Text("close")
	}
}

// Keyed is keyed by the store, so that a weak secret cannot be guessed from it.
func (d Digester) Keyed(store *state.Store) string {
	return hex.EncodeToString(store.MAC(d.Hash.Sum(nil)))
}

// Plain returns the sum with no key, which is safe only if nothing secret was added.
func (d Digester) Plain() string { return hex.EncodeToString(d.Hash.Sum(nil)) }

// SpecDigest leaves out suspend, so that lifting it starts no run by itself.
func SpecDigest(ws *manifest.Workspace) string {
	spec := ws.Spec
	spec.Suspend = false
	d := New()
	d.JSON(spec)
	return d.Plain()
}

// SameJSON reports whether two values would be stored as the same bytes.
func SameJSON(a, b any) bool {
	x, _ := json.Marshal(a)
	y, _ := json.Marshal(b)
	return string(x) == string(y)
}

// IDLength is 64 bits in hexadecimal. Nobody without the store's key can aim at a collision.
const IDLength = 16
