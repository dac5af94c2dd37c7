package nigari_test

import (
	"testing"
	"testing/fstest"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

func TestARunOnAGivenBackendAndExecutorHasSpans(t *testing.T) {
	ctx, backend, spans := t.Context(), state.NewMemory(), tracetest.NewSpanRecorder()
	e, err := nigari.Open(ctx, nigari.Options{
		Backend: backend, Create: true, CacheDir: t.TempDir(), TracerProvider: sdk.NewTracerProvider(sdk.WithSpanProcessor(spans)),
		WrapExecutor: func(workspace.Executor) workspace.Executor { return &workspacetest.Tofu{} },
	})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	report, err := e.Apply(ctx, local.BundleFS(fstest.MapFS{"main.tf": {}}, &manifest.Workspace{
		Metadata: manifest.Metadata{Namespace: "shop", Name: "app"}, Spec: manifest.WorkspaceSpec{Module: manifest.Module{Source: "."}},
	}), workspace.ApplyOptions{})
	if err != nil || report[0].Outcome != workspace.Applied {
		t.Fatal(report, err)
	}
	if _, err := state.Open(ctx, backend, state.Options{}); err != nil {
		t.Errorf("the given backend: %v", err)
	}

	ended, names := spans.Ended(), map[string]bool{}
	for _, span := range ended {
		if names[span.Name()] = true; span.SpanContext().TraceID() != ended[0].SpanContext().TraceID() {
			t.Errorf("%s is in a trace of its own", span.Name())
		}
	}
	for _, want := range []string{"run", "preparing", "planning", "applying", "store create"} {
		if !names[want] {
			t.Errorf("there is no span %q among %v", want, names)
		}
	}
}
