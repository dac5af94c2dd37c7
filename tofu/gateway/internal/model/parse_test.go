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
		Blocks: map[string]*tofu.Nested{"list": {Block: inner, Nesting: tofu.NestingList, MaxItems: 2}, "one": {Block: inner, Nesting: tofu.NestingSingle}},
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
