package tofu_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
)

func Example() {
	ctx := context.Background()
	random, err := tofu.Start(ctx, pathOf("random"), tofu.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer random.Close()
	if err := random.Configure(ctx, cty.EmptyObjectVal); err != nil {
		log.Fatal(err)
	}

	password, err := random.Create(ctx, "random_password", cty.ObjectVal(map[string]cty.Value{
		"length": cty.NumberIntVal(24),
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(password.Value.GetAttr("result").AsString()), "characters")
	// Output: 24 characters
}

func ExampleBlock_ConformJSON() {
	role := &tofu.Block{Attributes: map[string]*tofu.Attribute{
		"name":  {Type: cty.String, Required: true},
		"ports": {Type: cty.List(cty.Number), Optional: true},
	}}
	_, err := role.ConformJSON([]byte(`{"nme": "app", "ports": [80, true]}`))
	fmt.Println(err)
	// Output:
	// configuration: nme: unknown attribute; did you mean "name"?
	// name: a value is required
	// ports[1]: a number is required, not a bool
}
