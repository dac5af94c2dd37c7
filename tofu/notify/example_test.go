package notify_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/notify"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

func Example() {
	ctx := context.Background()
	heard := make(chan notify.Event, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event notify.Event
		_ = json.NewDecoder(r.Body).Decode(&event)
		heard <- event
	}))
	defer receiver.Close()

	tofu := &workspacetest.Tofu{OnApply: func(context.Context, workspace.Job) error { return errors.New("quota exceeded") }}
	store, _ := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	engine := workspace.New(workspace.Options{Store: store, Executor: tofu, Modules: tofu})
	sender, _ := notify.New(notify.Options{URLs: []string{receiver.URL}, Secret: "a secret of at least 24 bytes, for signing"})
	stop, _ := sender.Start(ctx, engine)
	defer stop()

	db := &manifest.Workspace{Metadata: manifest.Metadata{Namespace: "shop", Name: "db"}}
	db.Spec.Module.Source = "oci://registry.example/acme/db"
	_, _ = engine.Apply(ctx, &workspace.Bundle{Set: &manifest.Set{Workspaces: []*manifest.Workspace{db}}}, workspace.ApplyOptions{})
	event := <-heard
	fmt.Println(event.Type, event.Workspace, event.Message)
	// Output: workspace.failed shop//db quota exceeded
}
