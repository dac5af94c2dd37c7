package workspace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// A plan that needs approval waits with its children, until someone approves that very plan.
func Example() {
	ctx := context.Background()
	engine := newWorld(nil).engine() // in a program, from nigari.Open or workspace.New

	set, err := manifest.Parse("fleet.yaml", []byte(`
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: network}
spec:
  module: {source: "oci://registry.example/network"}
  approval: manual
---
apiVersion: nigari.dev/v1alpha1
kind: Workspace
metadata: {name: app}
spec:
  module: {source: "oci://registry.example/app"}
  dependsOn: [{name: network}]
`), manifest.Options{})
	if err != nil {
		log.Fatal(err)
	}
	show := func(report workspace.Report, err error) workspace.Report {
		if err != nil {
			log.Fatal(err)
		}
		for _, r := range report {
			fmt.Println(r.Key.Name, r.Outcome, r.Reason)
		}
		return report
	}

	waiting := show(engine.Apply(ctx, &workspace.Bundle{Set: set}, workspace.ApplyOptions{}))[0]
	show(engine.Approve(ctx, waiting.Key, waiting.Plan.ID, workspace.Caller{Name: "ada"}))
	// Output:
	// network Waiting AwaitingApproval
	// app Waiting DependencyNotReady
	// network Applied Applied
	// app Applied Applied
}
