package workspacetest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// In a test, workspacetest.New does the first four lines.
func Example() {
	ctx := context.Background()
	tofu := &workspacetest.Tofu{OnApply: func(context.Context, workspace.Job) error { return errors.New("quota exceeded") }}
	store, _ := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	engine := workspace.New(workspace.Options{Store: store, Executor: tofu, Modules: tofu})

	db := &manifest.Workspace{Metadata: manifest.Metadata{Namespace: "shop", Name: "db"}}
	db.Spec.Module.Source = "oci://registry.example/acme/db"
	report, _ := engine.Apply(ctx, &workspace.Bundle{Set: &manifest.Set{Workspaces: []*manifest.Workspace{db}}}, workspace.ApplyOptions{})
	fmt.Println(report[0].Reason, report[0].Message)
	// Output: ApplyFailed quota exceeded
}
