package workspacetest_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

var app = manifest.Key{Namespace: "default", Name: "app"}

func apply(t *testing.T, e *workspacetest.Engine, vars string) (workspace.Report, error) {
	return e.Apply(t.Context(), local.LoadFS(fstest.MapFS{
		"m/main.tf": {Data: []byte(`variable "size" {}`)},
		"app.yaml":  {Data: []byte("{apiVersion: nigari.dev/v1alpha1, kind: Workspace, metadata: {name: app}, spec: {module: {source: ./m}, vars: " + vars + "}}")},
	}, "", "app.yaml"), workspace.ApplyOptions{})
}

func TestAFailedApplyIsRetriedOnceTheClockHasAdvanced(t *testing.T) {
	failure := errors.New("quota exceeded")
	e := workspacetest.New(t, &workspacetest.Tofu{OnApply: func(context.Context, workspace.Job) error { return failure }})
	if report, err := apply(t, e, "{size: 1}"); err != nil || report[0].Message != "quota exceeded" {
		t.Fatal(report, err)
	}
	failure = nil
	for _, want := range []workspace.Outcome{workspace.Failed, workspace.Applied, workspace.NoChanges} {
		result, err := e.Reconcile(t.Context(), app, workspace.Request{Replan: want == workspace.NoChanges})
		if err != nil || result.Outcome != want {
			t.Fatalf("got %s, %v; want %s", result.Outcome, err, want)
		}
		e.Advance(time.Hour)
	}
}

func TestALocalModulesVariablesAreChecked(t *testing.T) {
	report, err := apply(t, workspacetest.New(t, &workspacetest.Tofu{}), "{sise: 1}")
	if err != nil || !strings.Contains(strings.Join(report[0].Warnings, ""), `no variable "sise"`) {
		t.Errorf("got %v and %v", report, err)
	}
}
