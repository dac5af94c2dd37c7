package schedule_test

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	store, err := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	if err != nil {
		panic(err)
	}
	tofu := &workspacetest.Tofu{} // nigari.Open gives an engine with the real one
	engine := workspace.New(workspace.Options{Store: store, Modules: tofu, Executor: tofu})
	go schedule.New(engine, schedule.Options{}).Run(ctx)

	app := &manifest.Workspace{
		Metadata: manifest.Metadata{Namespace: "shop", Name: "app"},
		Spec:     manifest.WorkspaceSpec{Module: manifest.Module{Source: "oci://registry.example/app"}},
	}
	if err := engine.Put(ctx, &workspace.Bundle{Set: &manifest.Set{Workspaces: []*manifest.Workspace{app}}}, workspace.Caller{Name: "ann"}); err != nil {
		panic(err)
	}
	if app, err = engine.Wait(ctx, app.Metadata.Key()); err != nil {
		panic(err)
	}
	fmt.Println(app.Status.Condition(manifest.Ready).Reason)
	// Output: Applied
}
