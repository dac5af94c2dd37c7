package workspace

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

// digester hashes a sequence of values so that no two sequences run together.
type digester struct{ hash hash.Hash }

func newDigester() digester { return digester{sha256.New()} }

func (d digester) text(texts ...string) {
	for _, text := range texts {
		fmt.Fprintf(d.hash, "%d:%s", len(text), text)
	}
}

func (d digester) flag(b bool) { fmt.Fprint(d.hash, b) }

// json adds part of a manifest, which was validated and so can be marshalled.
func (d digester) json(v any) {
	data, _ := json.Marshal(v)
	d.text(string(data))
}

// value adds what JSON would keep of v, which is all that reaches OpenTofu, and its unknowns.
func (d digester) value(v cty.Value) {
	switch {
	case v == cty.NilVal || v.IsNull():
		d.text("null")
	case !v.IsKnown():
		d.text("unknown")
	case v.Type() == cty.String:
		d.text("string", v.AsString())
	case v.Type() == cty.Number:
		d.text("number", v.AsBigFloat().Text('p', 0))
	case v.Type() == cty.Bool:
		d.flag(v.True())
	default:
		keyed := v.Type().IsObjectType() || v.Type().IsMapType()
		d.text("open")
		d.flag(keyed)
		for key, element := range v.Elements() {
			if keyed {
				d.text("key", key.AsString())
			}
			d.value(element)
		}
		d.text("close")
	}
}

// sum is keyed by the store, so that a weak secret cannot be guessed from it.
func (d digester) sum(store *state.Store) string {
	return hex.EncodeToString(store.MAC(d.hash.Sum(nil)))
}

func (d digester) plain() string { return hex.EncodeToString(d.hash.Sum(nil)) }

// specDigest leaves out suspend, so that lifting it starts no run by itself.
func specDigest(ws *manifest.Workspace) string {
	spec := ws.Spec
	spec.Suspend = false
	d := newDigester()
	d.json(spec)
	return d.plain()
}
