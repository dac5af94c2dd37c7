package manifest_test

import (
	"encoding/json"
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

func TestWordsOfYAMLAreValuesOnlyWhereTextIsNotAskedFor(t *testing.T) {
	set, err := manifest.Parse("a.yaml", []byte(`
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: a, labels: {x: NULL}}
spec:
  module: {source: ./m}
  vars: {a: [1, TRUE], b: !!bool False, c: !!str True}
  varsFrom: [{workspaceOutputRef: {name: p, output: d}, default: Null}]
---
apiVersion: nigari.dev/v1alpha1
kind: Provider
metadata: {name: aws}
spec:
  source: hashicorp/aws
  config: {insecure: True, default_tags: [{tags: {Managed: True}}], features: {purge: FALSE}}
`), manifest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	ws := set.Workspaces[0]
	for want, part := range map[string]any{
		`{"x":"NULL"}`:                        ws.Metadata.Labels,
		`{"a":[1,true],"b":false,"c":"True"}`: ws.Spec.Vars,
		`null`:                                ws.Spec.VarsFrom[0].Default,
		`{"a":[null,"TRUE"],"d":"Null"}`:      ws.Spec.Spellings,
		`{"default_tags":[{"tags":{"Managed":"True"}}],"features":{"purge":false},"insecure":true}`: set.Providers[0].Spec.Config,
	} {
		if got, _ := json.Marshal(part); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
