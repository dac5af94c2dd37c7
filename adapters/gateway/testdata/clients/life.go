// This program takes a thing through its life. Its arguments are the gateway's URL and a token.
package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/oapi-codegen/nullable"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	const namespace = "go"
	ctx := context.Background()
	client := must(NewClientWithResponses(os.Args[1], WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+os.Args[2])
		return nil
	})))
	spec := SampleThingSpec{Name: "go", Size: nullable.NewNullableWithValue[float32](1)}
	plan := must(client.PlanCreateThingWithResponse(ctx, namespace, nil, spec)).JSON200
	made := must(client.CreateThingWithResponse(ctx, namespace, nil, spec)).JSON201
	got := must(client.GetThingWithResponse(ctx, namespace, made.Id.MustGet()))
	put := must(client.UpdateThingWithBodyWithResponse(ctx, namespace, made.Id.MustGet(), nil, "application/json", bytes.NewReader(got.Body))).JSON200
	patch := SampleThingPatch{Size: nullable.NewNullableWithValue[float32](2)}
	patched := must(client.PatchThingWithApplicationMergePatchPlusJSONBodyWithResponse(ctx, namespace, made.Id.MustGet(), nil, patch)).JSON200
	must(client.DeleteThingWithResponse(ctx, namespace, made.Id.MustGet(), nil))
	gone := must(client.GetThingWithResponse(ctx, namespace, made.Id.MustGet()))
	fmt.Println(plan.Action, made.Size.MustGet(), put.Revision.MustGet(), patched.Size.MustGet(), gone.ApplicationproblemJSONDefault.Code)
}
