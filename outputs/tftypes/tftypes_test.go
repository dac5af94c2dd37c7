package tftypes_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	tf "github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/msgpack"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/internal/test/ctytest"
	"github.com/nigari-dev/nigari/outputs/tftypes"
)

func Example() {
	v, _ := tftypes.FromCty(cty.TupleVal([]cty.Value{cty.MustParseNumberVal("9007199254740993"), cty.NullVal(cty.String)}))
	fmt.Println(v.Type())
	back, _ := tftypes.ToCty(v)
	fmt.Println(back.Index(cty.Zero).AsBigFloat().Text('f', -1))
	// Output:
	// tftypes.Tuple[tftypes.Number, tftypes.String]
	// 9007199254740993
}

func TestEveryValueComesBackAsItLeft(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := ctytest.Value().Draw(t, "value")
		there, err := tftypes.FromCty(want)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := tftypes.ToCty(there); err != nil || !got.RawEquals(want) {
			t.Fatalf("got %#v, %v", got, err)
		}
	})
}

func TestTheWireCarriesWhatCtyWouldSend(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := cty.TupleVal([]cty.Value{ctytest.Value().Draw(t, "value")})
		there, _ := tftypes.FromCty(v)
		ours, err := tfprotov6.NewDynamicValue(tf.DynamicPseudoType, there)
		if err != nil {
			t.Fatal(err)
		}
		theirs, _ := msgpack.Marshal(v, cty.DynamicPseudoType)
		want, _ := msgpack.Unmarshal(theirs, cty.DynamicPseudoType)
		if got, err := msgpack.Unmarshal(ours.MsgPack, cty.DynamicPseudoType); err != nil || !got.RawEquals(want) {
			t.Fatalf("got %#v, %v; want %#v", got, err, want)
		}
	})
}

func TestDynamicPositionsResolve(t *testing.T) {
	dynamic, text := tf.DynamicPseudoType, cty.StringVal("a")
	optional := tf.Object{AttributeTypes: map[string]tf.Type{"a": tf.String}, OptionalAttributes: map[string]struct{}{"a": {}}}
	for name, c := range map[string]struct {
		from tf.Value
		want cty.Value
	}{
		"zero":     {tf.Value{}, cty.NullVal(cty.DynamicPseudoType)},
		"unknown":  {tf.NewValue(tf.Set{ElementType: tf.Bool}, tf.UnknownValue), cty.UnknownVal(cty.Set(cty.Bool))},
		"scalar":   {tf.NewValue(dynamic, "a"), text},
		"optional": {tf.NewValue(optional, map[string]tf.Value{}), cty.ObjectVal(map[string]cty.Value{"a": cty.NullVal(cty.String)})},
		"empty":    {tf.NewValue(tf.Map{ElementType: dynamic}, map[string]tf.Value{}), cty.MapValEmpty(cty.DynamicPseudoType)},
		"null element": {
			tf.NewValue(tf.List{ElementType: dynamic}, []tf.Value{tf.NewValue(dynamic, nil), tf.NewValue(dynamic, "a")}),
			cty.ListVal([]cty.Value{cty.NullVal(cty.String), text}),
		},
	} {
		if got, err := tftypes.ToCty(c.from); err != nil || !got.RawEquals(c.want) {
			t.Errorf("%s: got %#v, %v", name, got, err)
		}
	}
}

func TestRefusalsQuoteNoValue(t *testing.T) {
	dynamic := tf.DynamicPseudoType
	_, mixed := tftypes.ToCty(tf.NewValue(tf.List{ElementType: dynamic}, []tf.Value{tf.NewValue(dynamic, "hunter2"), tf.NewValue(dynamic, true)}))
	_, marked := tftypes.FromCty(cty.MapVal(map[string]cty.Value{"hunter2": cty.StringVal("hunter2").Mark("sensitive")}))
	_, capsule := tftypes.FromCty(cty.CapsuleVal(cty.Capsule("hunter2", reflect.TypeFor[string]()), new("hunter2")))
	for want, err := range map[string]error{"one type": mixed, "marks": marked, "capsules": capsule} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", want, err)
		}
	}
}
