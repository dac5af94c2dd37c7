package tofu_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"

	"github.com/nigari-dev/nigari/tofu"
)

func optional(t cty.Type) *tofu.Attribute { return &tofu.Attribute{Type: t, Optional: true} }

func everyKind() *tofu.Block {
	part := &tofu.Block{Attributes: map[string]*tofu.Attribute{"key": optional(cty.String)}}
	loose := &tofu.Block{Attributes: map[string]*tofu.Attribute{"key": optional(cty.DynamicPseudoType)}}
	return &tofu.Block{
		Attributes: map[string]*tofu.Attribute{
			"id":     {Type: cty.String, Computed: true},
			"text":   optional(cty.String),
			"number": optional(cty.Number),
			"flag":   optional(cty.Bool),
			"ids":    optional(cty.Set(cty.Number)),
			"tags":   optional(cty.Map(cty.String)),
			"pair":   optional(cty.Tuple([]cty.Type{cty.String, cty.Number})),
			"object": optional(cty.Object(map[string]cty.Type{"a": cty.String, "b": cty.Number})),
			"any":    optional(cty.DynamicPseudoType),
			"anys":   optional(cty.List(cty.DynamicPseudoType)),
			"parts":  {Type: cty.List(part.ImpliedType()), Optional: true, Nested: &tofu.Nested{Block: part, Nesting: tofu.NestingList}},
		},
		Blocks: map[string]*tofu.Nested{
			"single": {Block: part, Nesting: tofu.NestingSingle},
			"group":  {Block: part, Nesting: tofu.NestingGroup},
			"list":   {Block: part, Nesting: tofu.NestingList, MaxItems: 2},
			"set":    {Block: part, Nesting: tofu.NestingSet},
			"map":    {Block: part, Nesting: tofu.NestingMap},
			"loose":  {Block: loose, Nesting: tofu.NestingList},
			"looses": {Block: loose, Nesting: tofu.NestingSet},
		},
	}
}

var conformCases = []struct{ input, attribute, want string }{
	{``, "list", `[]`},
	{`null`, "set", `[]`},
	{"\ufeff{\r\n}", "map", `{}`},
	{`{}`, "single", `null`},
	{`{}`, "group", `{"key":null}`},
	{`{}`, "parts", `null`},
	{`{"loose": null}`, "loose", `[]`},
	{`{"list": {"key": 1}}`, "list", `[{"key":"1"}]`},
	{`{"single": [{}]}`, "single", `{"key":null}`},
	{`{"map": {"a": {}}}`, "map", `{"a":{"key":null}}`},
	{`{"loose": [{"key": 1}, {"key": "a"}]}`, "loose", `[{"key":1},{"key":"a"}]`},
	{`{"parts": [null, {}]}`, "parts", `[null,{"key":null}]`},
	{`{"number": 9007199254740993.25}`, "number", `9007199254740993.25`},
	{`{"number": "12"}`, "number", `12`},
	{`{"text": 123456789012345678901}`, "text", `"123456789012345678901"`},
	{`{"flag": "true"}`, "flag", `true`},
	{`{"ids": [2, "1", 2]}`, "ids", `[1,2]`},
	{`{"object": {"a": true}}`, "object", `{"a":"true","b":null}`},
	{`{"pair": [1, "2"]}`, "pair", `["1",2]`},
	{`{"any": {"a": [1, "b", null]}}`, "any", `{"a":[1,"b",null]}`},
	{`{"anys": [1, "a", null]}`, "anys", `["1","a",null]`},
}

func TestConformCompletesAndConverts(t *testing.T) {
	b := everyKind()
	for _, c := range conformCases {
		v, err := b.ConformJSON([]byte(c.input))
		if err != nil {
			t.Errorf("%s: %v", c.input, err)
		} else if got := text(t, v.GetAttr(c.attribute)); got != c.want {
			t.Errorf("%s: %s is %s, want %s", c.input, c.attribute, got, c.want)
		}
	}
}

func problems(err error) (lines []string) {
	if e, ok := errors.AsType[*tofu.Error](err); ok && e.Step == tofu.StepConform {
		for _, d := range e.Diagnostics {
			lines = append(lines, d.String())
		}
	}
	return lines
}

func TestConformNamesEachProblemAndQuotesNoValue(t *testing.T) {
	_, err := everyKind().ConformJSON([]byte(`{"textt": 1, "id": "secret", "number": "secret", "flag": "secret", "ids": [1, "1e99999999"],
		"tags": {"a b": []}, "pair": [1], "object": {"c": 1}, "list": [{}, {}, {}], "map": [{}], "set": [null], "single": "secret"}`))
	want := []string{
		`textt: unknown attribute; did you mean "text"?`,
		`flag: a bool is required, not a string`,
		`id: only the provider sets this attribute`,
		`ids[1]: a number lies outside 1e-1000 to 1e1000`,
		`number: a number is required`,
		`object.c: unknown attribute; did you mean "a"?`,
		`pair: exactly 2 elements are required, not 1`,
		`tags["a b"]: a string is required, not a list`,
		`list: too many blocks: 3, where the most is 2`,
		`map: an object is required, not a list`,
		`set[0]: an object is required, not null`,
		`single: an object is required, not a string`,
	}
	if diff := cmp.Diff(want, problems(err)); diff != "" {
		t.Error(diff)
	}
}

func TestConformRefusesBadDocuments(t *testing.T) {
	var alike strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&alike, "1000000000000000%03d,", i)
	}
	for input, want := range map[string]string{
		`[]`:                                  "an object is required",
		`{"text": "a", "text": "b"}`:          "same key twice",
		`{} {}`:                               "invalid JSON",
		`{"anys": [1, {}]}`:                   "same type",
		`{"ids": [` + alike.String() + `1]}`:  "too many elements",
		`{"any":` + strings.Repeat("[", 9999): "levels deep",
		strings.Repeat(" ", 17<<20):           "larger than 16 MiB",
	} {
		if _, err := everyKind().ConformJSON([]byte(input)); !strings.Contains(strings.Join(problems(err), "\n"), want) {
			t.Errorf("%.40s: got %v, want %q", input, err, want)
		}
	}
	if _, err := everyKind().ConformJSON([]byte(`{"ids": [` + strings.Repeat("true,", 999) + `1]}`)); len(problems(err)) != 50 {
		t.Errorf("%d problems were reported", len(problems(err)))
	}
	required := &tofu.Block{Blocks: map[string]*tofu.Nested{"rule": {Block: &tofu.Block{}, Nesting: tofu.NestingList, MinItems: 1}}}
	_, err := required.Conform(cty.NilVal)
	wantRefusal(t, err, tofu.StepConform, "rule")
}

func TestConformDropsMarksAndRefusesWhatCannotBeSent(t *testing.T) {
	with := func(name string, v cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{name: v}) }
	v, err := everyKind().Conform(with("any", with("a", cty.True.Mark("secret")).Mark("secret")).Mark("secret"))
	if check(t, err); v.ContainsMarked() {
		t.Error("a mark is left")
	}
	_, err = everyKind().Conform(with("any", with("a", cty.UnknownVal(cty.String))))
	wantRefusal(t, err, tofu.StepConform, "any.a")
	_, err = everyKind().Conform(with("text", cty.StringVal("\xff")))
	wantRefusal(t, err, tofu.StepConform, "text")
}

func FuzzConformJSON(f *testing.F) {
	for _, c := range conformCases {
		f.Add([]byte(c.input))
	}
	f.Add([]byte(`{"looses": [{"key": 1}, {"key": "a"}, {}], "anys": [[1], [], null]}`))
	b := everyKind()
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := b.ConformJSON(data)
		if err != nil {
			return
		}
		if _, err := msgpack.Marshal(v, b.ImpliedType()); err != nil || !v.IsWhollyKnown() || v.Type().TestConformance(b.ImpliedType()) != nil {
			t.Fatalf("%#v does not fit the schema: %v", v, err)
		}
		if again, err := b.Conform(v); err != nil || !again.RawEquals(v) {
			t.Fatalf("conforming %#v again gave %#v, %v", v, again, err)
		}
	})
}
