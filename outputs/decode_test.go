package outputs_test

import (
	"encoding/json"
	"fmt"
	"math/big"
	"net/netip"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/outputs"
)

func setOf(t *testing.T, plain string) outputs.Set {
	set := outputs.Set{}
	for name, v := range must(ctyjson.Unmarshal([]byte(plain))).or(t).AsValueMap() {
		set[name] = outputs.Output{Value: v, Sensitive: true}
	}
	return set
}

func TestDecodeFillsAStruct(t *testing.T) {
	type Named struct{ Name string }
	type Zoned struct{ Zone string }
	type target struct {
		Named
		*Zoned
		SubnetID string
		Count    uint8 `cty:"n" json:"ignored"`
		Ratio    float32
		Servers  []struct{ Port *int }
		Pair     [2]bool
		Tags     map[string]string
		Created  time.Time
		Raw      json.RawMessage
		Any      any
		Exact    cty.Value
		Secret   outputs.Output
		Absent   *string
		Default  string `json:"default,omitempty"`
		Null     string `cty:",optional"`
		Skipped  string `cty:"-"`
	}
	got := target{Default: "kept", Null: "kept"}
	must(0, setOf(t, `{"name":"a","zone":"z","subnet_id":"s","n":255,"ratio":0.5,"servers":[{"port":80},{"port":null}],
		"pair":[true,false],"tags":{"a.b":"c"},"created":"2026-01-02T00:00:00Z","raw":{"a":1},
		"any":{"a":[9007199254740993,null,"x",true]},"exact":[],"secret":true,"null":null,"skipped":"x","extra":1}`).Decode(&got)).or(t)
	same(t, target{
		Named: Named{"a"}, Zoned: &Zoned{"z"}, SubnetID: "s", Count: 255, Ratio: 0.5,
		Servers: []struct{ Port *int }{{new(80)}, {nil}}, Pair: [2]bool{true, false}, Tags: map[string]string{"a.b": "c"},
		Created: time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC), Raw: json.RawMessage(`{"a":1}`),
		Any:   map[string]any{"a": []any{json.Number("9007199254740993"), nil, "x", true}},
		Exact: cty.EmptyTupleVal, Secret: outputs.Output{Value: cty.True, Sensitive: true}, Default: "kept", Null: "kept",
	}, got)
}

func TestDecodeKeepsEveryDigit(t *testing.T) {
	const whole, decimal = "340282366920938463463374607431768211457", "3.141592653589793238462643383279502884197"
	var got struct {
		Whole   *big.Int
		Decimal *big.Float
	}
	must(0, setOf(t, `{"whole":`+whole+`,"decimal":`+decimal+`}`).Decode(&got)).or(t)
	same(t, whole+decimal, got.Whole.String()+got.Decimal.Text('f', -1))
}

func TestDecodeErrorsGiveThePathAndNoSecret(t *testing.T) {
	for _, test := range []struct {
		plain string
		into  any
		want  string
	}{
		{`{"b":1,"c":1}`, new(struct{ A int }), `no output "A"; there are b, c`},
		{`{"a_b":1,"a-b":1}`, new(struct{ AB int }), `2 names match the field AB; choose one with a cty tag`},
		{`{"a":{"secret":1}}`, new(struct{ A struct{ B int } }), `output "a": no attribute "B"`},
		{`{"a":[{"b":1},{"b":"secret"}]}`, new(struct{ A []struct{ B int } }), `output "a": at [1].B: a value of type string cannot be stored in int`},
		{`{"a":{"secret":128}}`, new(map[string]map[string]int8), `output "a": at [key #1]: the number does not fit in int8`},
		{`{"a":1.5}`, new(map[string]uint), `output "a": the number does not fit in uint`},
		{`{"a":-1}`, new(map[string]uint), `output "a": the number does not fit in uint`},
		{`{"a":9223372036854775808}`, new(map[string]int64), `output "a": the number does not fit in int64`},
		{`{"a":1e39}`, new(map[string]float32), `output "a": the number does not fit in float32`},
		{`{"a":1e-400}`, new(map[string]float64), `output "a": the number does not fit in float64`},
		{`{"a":null}`, new(map[string]string), `output "a": null cannot be stored in string; use a pointer`},
		{`{"a":[1]}`, new(map[string][2]int), `output "a": 1 elements cannot be stored in [2]int`},
		{`{"a":"secret"}`, new(map[string]netip.Addr), `output "a": the string is not a valid netip.Addr`},
		{`{"a":{}}`, new(map[string]netip.Addr), `output "a": a value of type object cannot be stored in netip.Addr`},
		{`{}`, new(int), `a struct or a map with string keys is required, not int`},
		{`{}`, nil, `outputs are decoded through a non-nil pointer, not into <nil>`},
	} {
		same(t, test.want, fmt.Sprint(setOf(t, test.plain).Decode(test.into)))
	}
}

func TestDecodeChangesNothingOnError(t *testing.T) {
	type target struct {
		A *int
		B map[string]int
		C bool
	}
	got := target{A: new(1), B: map[string]int{"x": 1}}
	if setOf(t, `{"a":2,"b":{"x":2},"c":2}`).Decode(&got) == nil {
		t.Fatal("a number was stored in a bool")
	}
	same(t, target{A: new(1), B: map[string]int{"x": 1}}, got)
}
