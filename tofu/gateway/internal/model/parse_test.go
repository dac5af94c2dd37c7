package model_test

import (
	"net/url"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/model"
)

func thing(t testing.TB) *model.Type {
	optional := func(t cty.Type) *tofu.Attribute { return &tofu.Attribute{Type: t, Optional: true} }
	inner := &tofu.Block{Attributes: map[string]*tofu.Attribute{"k": {Type: cty.String, Required: true}, "s": {Type: cty.String, Optional: true, Sensitive: true}}}
	block := &tofu.Block{
		Attributes: map[string]*tofu.Attribute{
			"n": optional(cty.Number), "b": optional(cty.Bool), "set": optional(cty.Set(cty.String)), "any": optional(cty.DynamicPseudoType),
			"objects": optional(cty.Map(cty.Object(map[string]cty.Type{"x": cty.Number, "y": cty.List(cty.Bool)}))),
			"pair":    optional(cty.Tuple([]cty.Type{cty.String, cty.Number})),
		},
		Blocks: map[string]*tofu.Nested{
			"list": {Block: inner, Nesting: tofu.NestingList, MaxItems: 2},
			"one":  {Block: inner, Nesting: tofu.NestingSingle},
			"once": {Block: inner, Nesting: tofu.NestingList, MaxItems: 1}, "some": {Block: inner, Nesting: tofu.NestingSet}, "named": {Block: inner, Nesting: tofu.NestingMap},
		},
	}
	file, err := config.ForProvider("p")
	if err != nil {
		t.Fatal(err)
	}
	api, err := model.Build(file, &tofu.ProviderSchema{Provider: &tofu.Schema{Block: &tofu.Block{}}, Resources: map[string]*tofu.Schema{"p_thing": {Block: block}}}, "")
	if err != nil {
		t.Fatal(err)
	}
	return api.Resources["thing"]
}

// What the contract accepts, the provider's schema does too.
func FuzzRequest(f *testing.F) {
	f.Add(`{"n":1.5,"set":["a"],"objects":{"k":{"x":1}},"pair":["a",1],"list":[{"k":"v","s":"x"}],"one":{"k":""},"any":[1,{}]}`)
	f.Add(`n=1&b=true&set=a&set=b&objects={"k":{"y":[true]}}&list=[{"k":"v"}]`)
	thing := thing(f)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := model.ParseBody([]byte(text))
		if err != nil {
			query, _ := url.ParseQuery(text)
			spec, err = thing.ParseQuery(query)
		}
		if err != nil || thing.Validate(spec) != nil {
			return
		}
		value, err := thing.Configure("a", spec, model.Prior{})
		if err == nil {
			value, err = thing.Block.Conform(value)
		}
		if err == nil {
			_, err = thing.Render("id", value, false)
		}
		if err == nil {
			err = thing.Validate(thing.Remembered(spec))
		}
		if err != nil {
			t.Error(err)
		}
	})
}

// An answer that is sent back stands for what was last sent, and no body makes a resend or a patch panic.
func FuzzResend(f *testing.F) {
	f.Add(`{"n":0,"list":[{"k":"v","s":"x"}],"once":{"k":"v"},"some":[{"k":"b"},{"k":"a","s":"x"}],"named":{"a":{"k":""}}}`, `{"once":[null],"some":[1,null],"list":{"a":1},"named":[{}],"one":[]}`)
	thing := thing(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		spec, err := model.ParseBody([]byte(first))
		if err != nil || thing.Validate(thing.Unfold(spec)) != nil {
			return
		}
		spec = thing.Remembered(thing.Unfold(spec))
		config, _ := thing.Configure("a", spec, model.Prior{})
		object, err := thing.Block.Conform(config)
		if err != nil {
			return
		}
		prior := model.Prior{Value: object, Spec: spec}
		for _, sensitive := range []bool{true, false} {
			answer, _ := thing.Render("id", object, sensitive)
			body, err := model.ParseBody(answer)
			if err != nil {
				return // it nests too deeply
			}
			if got, err := thing.Resend(body, prior, object); err != nil || !got.RawEquals(spec) {
				t.Errorf("%s is taken for %#v, %v", answer, got, err)
			}
		}
		if body, err := model.ParseBody([]byte(second)); err == nil {
			resent, _ := thing.Resend(body, prior, object)
			_, _ = thing.Validate(resent), thing.Validate(thing.Patch(spec, body))
		}
	})
}

func TestMerge(t *testing.T) {
	for _, c := range [][3]string{
		{`{"a":{"b":1,"c":2}}`, `{"a":{"b":null}}`, `{"a":{"c":2}}`},
		{`{"a":[1,2]}`, `{"a":[null]}`, `{"a":[null]}`},
		{`{"a":"text"}`, `{"a":{"b":{"c":null}}}`, `{"a":{"b":{}}}`},
		{`{"a":null}`, "\ufeff{\r\n}", `{"a":null}`},
	} {
		target, _ := model.ParseBody([]byte(c[0]))
		patch, err := model.ParseBody([]byte(c[1]))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := ctyjson.Marshal(model.Merge(target, patch)); string(got) != c[2] {
			t.Errorf("%s with %s gives %s, %v; want %s", c[0], c[1], got, err, c[2])
		}
	}
}
