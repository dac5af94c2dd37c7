package tofu_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

func sameObject(a, b *tofu.Object) bool {
	return a.Type == b.Type && a.SchemaVersion == b.SchemaVersion && a.IdentityVersion == b.IdentityVersion && a.Tainted == b.Tainted &&
		bytes.Equal(a.Private, b.Private) && a.Value.RawEquals(b.Value) &&
		a.Identity.IsNull() == b.Identity.IsNull() && (a.Identity.IsNull() || a.Identity.RawEquals(b.Identity))
}

func awkwardObjects() (objects []*tofu.Object) {
	for _, v := range []cty.Value{
		cty.MustParseNumberVal("123456789012345678901234567890.000000000000000000001"),
		cty.PositiveInfinity,
		cty.StringVal("<&>\u2028\x00"),
		cty.StringVal("not UTF-8: \xff"),
		cty.NullVal(cty.List(cty.Bool)),
		cty.NullVal(cty.DynamicPseudoType),
		cty.SetVal([]cty.Value{cty.StringVal("a"), cty.NullVal(cty.String)}),
		cty.MapValEmpty(cty.DynamicPseudoType),
		cty.MapVal(map[string]cty.Value{"": cty.EmptyTupleVal}),
		value(`{"type": "string", "value": [null, {"a": null}]}`),
	} {
		holder := cty.ObjectVal(map[string]cty.Value{"a": v})
		objects = append(objects,
			&tofu.Object{Type: "t", Value: holder},
			&tofu.Object{Type: "t", SchemaVersion: 3, Value: holder, Private: []byte{0, 255}, IdentityVersion: 2, Identity: holder, Tainted: true})
	}
	return objects
}

func TestObjectSurvivesJSON(t *testing.T) {
	for _, object := range awkwardObjects() {
		if got := stored(t, object); !sameObject(got, object) {
			t.Errorf("got %#v, want %#v", got, object)
		}
	}
}

func TestDamagedObjectIsRefused(t *testing.T) {
	for _, document := range []string{
		`{}`,
		`{"type": "t", "attributes": {}}`,
		`{"type": "t", "attributes": {"type": ["object", {}]}}`,
		`{"type": "t", "attributes": {"type": ["object", {}], "value": null}}`,
		`{"type": "t", "attributes": {"type": "string", "value": "a"}}`,
		`{"type": "t", "attributes": {"type": ["object", {"a": "bool"}], "value": {"a": []}}}`,
		`{"type": "t", "attributes": {"type": ["object", {}, ["a"]], "value": {}}}`,
		`{"type": "t", "attributes": {"type": ["object", {"a": "bool"}], "msgpack": "gQ=="}}`,
		`{"type": "t", "attributes": {"type": ["object", {"a": ["list", "bool"]}], "msgpack": "gaFh3f////8="}}`,
	} {
		if err := json.Unmarshal([]byte(document), new(tofu.Object)); err == nil {
			t.Errorf("%s was accepted", document)
		}
	}
	for _, v := range []cty.Value{cty.NilVal, cty.ObjectVal(map[string]cty.Value{"a": cty.UnknownVal(cty.Bool)})} {
		if _, err := json.Marshal(tofu.Object{Type: "t", Value: v}); err == nil {
			t.Errorf("%#v was written", v)
		}
	}
}

func FuzzObjectJSON(f *testing.F) {
	for _, object := range awkwardObjects() {
		data, err := json.Marshal(object)
		check(f, err)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var object tofu.Object
		if json.Unmarshal(data, &object) == nil && !sameObject(stored(t, &object), &object) {
			t.Fatalf("%#v changed in storage", object)
		}
	})
}
