package outputs_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/internal/test/ctytest"
	"github.com/nigari-dev/nigari/outputs"
)

type members = map[string]cty.Value

func tuple(elements ...cty.Value) cty.Value { return cty.TupleVal(elements) }
func list(elements ...cty.Value) cty.Value  { return cty.ListVal(elements) }

type result[T any] struct {
	value T
	err   error
}

func must[T any](value T, err error) result[T] { return result[T]{value, err} }

func (r result[T]) or(t rapid.TB, details ...any) T {
	t.Helper()
	if r.err != nil {
		t.Fatal(append([]any{r.err}, details...)...)
	}
	return r.value
}

func same[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.Comparer(cty.Value.RawEquals)); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func oneOutput(typeJSON, valueJSON string) string {
	return fmt.Sprintf(`{"o":{"value":%s,"type":%s}}`, valueJSON, typeJSON)
}

func nested(open, middle, closing string, depth int) string {
	return strings.Repeat(open, depth) + middle + strings.Repeat(closing, depth)
}

func joined(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func TestAnyValueSurvivesStateOutputsJSONOutputs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := outputs.State{Serial: rapid.Uint64().Draw(t, "serial"), Lineage: ctytest.String().Draw(t, "lineage"), Outputs: outputs.Set{}}
		for _, name := range rapid.SliceOfN(ctytest.String(), 1, 4).Draw(t, "names") {
			want.Outputs[name] = outputs.Output{Value: ctytest.Value().Draw(t, "value"), Sensitive: rapid.Bool().Draw(t, "sensitive")}
		}
		state := must(outputs.FromState(bytes.NewReader(must(want.MarshalJSON()).or(t)))).or(t)
		same(t, want, *state)
		printed := must(json.MarshalIndent(state.Outputs, "", "  ")).or(t)
		same(t, want.Outputs, must(outputs.FromJSON(bytes.NewReader(printed))).or(t))
	})
}

// OpenTofu writes and reads its outputs with cty/json.
func TestReadsWhatCtyWritesAsCtyDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := ctytest.Value().Draw(t, "value")
		typeJSON, valueJSON := must(ctyjson.MarshalType(v.Type())).or(t), must(ctyjson.Marshal(v, v.Type())).or(t)
		got := must(outputs.FromJSON(strings.NewReader(oneOutput(string(typeJSON), string(valueJSON))))).or(t)
		same(t, must(ctyjson.Unmarshal(valueJSON, v.Type())).or(t), got["o"].Value)
	})
}

func TestValuesTakeTheirTypes(t *testing.T) {
	a, noString := cty.StringVal("a"), cty.NullVal(cty.String)
	const dynamicA = `{"value":"a","type":"string"}`
	for _, test := range []struct {
		name, typeJSON, valueJSON string
		want                      cty.Value
	}{
		{"scalars as one another", `["tuple",["number","string","string","bool","bool"]]`, `["1.5",1.50,true,"true","0"]`,
			tuple(cty.MustParseNumberVal("1.5"), cty.StringVal("1.50"), cty.StringVal("true"), cty.True, cty.False)},
		{"typed null", `["set","string"]`, `null`, cty.NullVal(cty.Set(cty.String))},
		{"optional marker dropped", `["object",{"a":"string"},["a"]]`, `{}`, cty.ObjectVal(members{"a": noString})},
		{"optional marker dropped from a null", `["object",{"a":"string"},["a"]]`, `null`, cty.NullVal(cty.Object(map[string]cty.Type{"a": cty.String}))},
		{"dynamic", `"dynamic"`, dynamicA, a},
		{"dynamic list", `["list","dynamic"]`, `[null,` + dynamicA + `]`, list(noString, a)},
		{"dynamic set", `["set","dynamic"]`, `[null,` + dynamicA + `]`, cty.SetVal([]cty.Value{noString, a})},
		{"dynamic map", `["map","dynamic"]`, `{"x":null,"y":` + dynamicA + `}`, cty.MapVal(members{"x": noString, "y": a})},
		{"dynamic lists", `["list",["list","dynamic"]]`, `[[],null,[null],[` + dynamicA + `]]`,
			list(cty.ListValEmpty(cty.String), cty.NullVal(cty.List(cty.String)), list(noString), list(a))},
		{"dynamic attributes", `["list",["object",{"x":["tuple",["dynamic"]]}]]`, `[{"x":[null]},{"x":[` + dynamicA + `]}]`,
			list(cty.ObjectVal(members{"x": tuple(noString)}), cty.ObjectVal(members{"x": tuple(a)}))},
		{"dynamic maps of sets", `["list",["map",["set","dynamic"]]]`, `[{"x":[null]},{"y":[` + dynamicA + `]}]`,
			list(cty.MapVal(members{"x": cty.SetVal([]cty.Value{noString})}), cty.MapVal(members{"y": cty.SetVal([]cty.Value{a})}))},
	} {
		t.Run(test.name, func(t *testing.T) {
			same(t, test.want, must(outputs.FromJSON(strings.NewReader(oneOutput(test.typeJSON, test.valueJSON)))).or(t)["o"].Value)
		})
	}
}

func TestErrorsGiveThePathAndNoSecret(t *testing.T) {
	for document, want := range map[string]string{
		oneOutput(`["object",{"ports":["list","number"]}]`, `{"ports":[1,"secret"]}`):                  `at .ports[1]: a number is required`,
		oneOutput(`["map","bool"]`, `{"a":true,"secret":"secret"}`):                                    `at [key #2]: the type is bool, but the value is a string`,
		oneOutput(`["object",{}]`, `{"secret":1}`):                                                     `at [key #1]: the type has no such attribute`,
		oneOutput(`["tuple",[]]`, `["secret"]`):                                                        `the type has 0 elements, but the value has 1`,
		oneOutput(`"secret"`, `1`):                                                                     `the type is not one that OpenTofu writes`,
		oneOutput(`"number"`, `"Inf"`):                                                                 `a number is required`,
		oneOutput(`["object",{},["secret"]]`, `{}`):                                                    `the type calls an attribute optional that it does not declare`,
		oneOutput(`["list","dynamic"]`, `[{"value":1,"type":"number"},{"value":"s","type":"string"}]`): `at [1]: the elements of one collection have different types`,
		`{"o":{"value":{"secret":[]},"type":["object",{"secret":"string"}],"sensitive":true}}`:         `at [key #1]: the type is string, but the value is an array`,
		`{"o":{"value":"secret","type":"string","sensitive":"yes"}}`:                                   `"sensitive" must be true or false`,
		`{"o":{"value":"secret"}}`:                                                                     `an object with "value" and "type" is required`,
		`{"o":{"value":1,"type":"number"},"o":{}}`:                                                     `given twice`,
		`{"o":{"value":"secret","value":"secret","type":"string"}}`:                                    `line 1, column 32: an object has the same key twice`,
	} {
		_, err := outputs.FromJSON(strings.NewReader(document))
		if want = `unreadable outputs: output "o": ` + want; !errors.Is(err, outputs.ErrUnreadable) || err.Error() != want {
			t.Errorf("%s:\n got %v\nwant %s", document, err, want)
		}
	}
}

func TestLimitsRefuseWhatWouldCostTooMuch(t *testing.T) {
	wide := `["object",{` + joined(10_000, func(i int) string { return fmt.Sprintf(`"a%d":"bool"`, i) }) + `}]`
	for name, test := range map[string]struct {
		document      func(n int) string
		within, above int
	}{
		"exponent":         {func(n int) string { return oneOutput(`"number"`, fmt.Sprint("1e", n)) }, 1000, 999999999},
		"exponent in text": {func(n int) string { return oneOutput(`"number"`, fmt.Sprintf(`"1e-%d"`, n)) }, 1000, 999999999},
		"depth": {func(n int) string {
			return oneOutput(nested(`["object",{"a":`, `"bool"`, `}]`, n), nested(`{"a":`, `true`, `}`, n))
		}, 256, 257},
		"depth through dynamic positions": {func(n int) string {
			return oneOutput(`"dynamic"`, nested(`{"type":["list","dynamic"],"value":[`, `null`, `]}`, n))
		}, 256, 257},
		"sets in sets": {func(n int) string { return oneOutput(nested(`["set",`, `"bool"`, `]`, n), nested(`[`, `true`, `]`, n)) }, 6, 7},
		"numbers that hash alike": {func(n int) string {
			return oneOutput(`["set","number"]`, "["+joined(n, func(i int) string { return fmt.Sprint(int64(1e15) + int64(i)) })+"]")
		}, 100, 3000},
		"fractions in a set": {func(n int) string {
			return oneOutput(`["set","number"]`, "["+joined(n, func(i int) string { return fmt.Sprint(i, ".1") })+"]")
		}, 20, 10_000},
		"nulls of a wide type": {func(n int) string {
			return oneOutput(`["list",`+wide+`]`, "["+joined(n, func(int) string { return "null" })+"]")
		}, 2, 10_000},
	} {
		t.Run(name, func(t *testing.T) {
			set := must(outputs.FromJSON(strings.NewReader(test.document(test.within)))).or(t)
			must(outputs.FromJSON(bytes.NewReader(must(json.Marshal(set)).or(t)))).or(t)
			if _, err := outputs.FromJSON(strings.NewReader(test.document(test.above))); !errors.Is(err, outputs.ErrTooLarge) {
				t.Errorf("got %v, want ErrTooLarge", err)
			}
		})
	}
}

func TestEmbedsInOtherJSON(t *testing.T) {
	type record struct {
		None, Some outputs.Set
		One, Zero  outputs.Output
		State      outputs.State
	}
	one := outputs.Output{Value: cty.True, Sensitive: true}
	data := must(json.Marshal(record{Some: outputs.Set{"b": one, "a": one}, One: one})).or(t)
	const oneJSON = `{"sensitive":true,"type":"bool","value":true}`
	same(t, `{"None":{},"Some":{"a":`+oneJSON+`,"b":`+oneJSON+`},"One":`+oneJSON+
		`,"Zero":{"sensitive":false,"type":"dynamic","value":null},`+
		`"State":{"version":4,"serial":0,"lineage":"","outputs":{},"resources":[]}}`, string(data))

	var got record
	for _, data := range []string{string(data), `{"Some":null,"One":null,"State":null}`} {
		must(0, json.Unmarshal([]byte(data), &got)).or(t)
		same(t, record{outputs.Set{}, outputs.Set{"b": one, "a": one}, one,
			outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType)}, outputs.State{Outputs: outputs.Set{}}}, got)
	}
}

func TestMarshalNamesWhatJSONCannotHold(t *testing.T) {
	_, err := outputs.Set{"o": {Value: cty.ObjectVal(members{"id": cty.UnknownVal(cty.String)})}}.MarshalJSON()
	same(t, `output "o": at .id: the value is not known yet`, fmt.Sprint(err))
}

// checkRead holds for whatever a document gives.
func checkRead(t *testing.T, set outputs.Set, err error) {
	matches := 0
	for _, sentinel := range []error{outputs.ErrEncrypted, outputs.ErrUnsupported, outputs.ErrTooLarge, outputs.ErrUnreadable} {
		if errors.Is(err, sentinel) {
			matches++
		}
	}
	if err != nil {
		same(t, 1, matches)
		return
	}
	same(t, set, must(outputs.FromJSON(bytes.NewReader(must(set.MarshalJSON()).or(t)))).or(t))
	var plain map[string]any
	must(0, set.Decode(&plain)).or(t)
	if text := set.Text(true); strings.ContainsAny(text, "\x1b\r\u009b") {
		t.Fatalf("%q is not inert", text)
	}
}

func FuzzFromJSON(f *testing.F) {
	f.Add(`["object",{"a":["set","number"],"b":["tuple",["bool","string"]]},["a"]]`, `{"a":[1,"2.5"],"b":[true,"\u001b"]}`)
	f.Add(`["map",["list","dynamic"]]`, `{"a":[],"b":[null,{"value":{"x":null},"type":["map","dynamic"]}]}`)
	f.Add(`["set","dynamic"]`, `[{"value":[null],"type":["tuple",["dynamic"]]},{"value":[1],"type":["tuple",["number"]]}]`)
	f.Fuzz(func(t *testing.T, typeJSON, valueJSON string) {
		set, err := outputs.FromJSON(strings.NewReader(oneOutput(typeJSON, valueJSON)))
		checkRead(t, set, err)
	})
}
