package nigari_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Apply stores manifests and runs them. If they have faults, it reports them all and does
// neither. The program in examples/embed goes on to run real modules.
func Example() {
	ctx := context.Background()
	engine, err := nigari.Open(ctx, nigari.Options{Store: "mem://", Create: true, CacheDir: "cache"})
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	bundle := nigari.Load([]string{"-"}, nigari.LoadOptions{Stdin: strings.NewReader(`apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  module: {source: oci://registry.example/acme/app, tag: 1.4.0}
  dependsOn: [{name: network}]
  approvals: manual
`)})
	_, err = engine.Apply(ctx, bundle, workspace.ApplyOptions{})
	fmt.Println(err)
	// Output:
	// <stdin>:6: workspace app: there is no workspace "network"
	// <stdin>:7: workspace app: unknown field "approvals"; did you mean "approval"?
}
