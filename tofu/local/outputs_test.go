package local

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func specUsing(source string) *run.Spec {
	return &run.Spec{Builtin: run.Builtin{Source: providerSource}, Module: &module.Module{Declared: module.Declarations{Providers: []module.Requirement{{Source: source}}}}}
}

func readOutputs(_ context.Context, key manifest.Key) (*workspace.Shared, error) {
	return &workspace.Shared{Outputs: outputs.Set{"n": {Value: cty.SetVal([]cty.Value{cty.Zero})}}}, map[string]error{
		"missing": workspace.ErrNotFound, "private": workspace.ErrNotShared, "new": errors.Join(workspace.ErrNotFound, workspace.ErrUnpublished),
		"remote": &workspace.RemoteStateError{Key: key, Code: "state_encrypted", Err: errors.New("s3://hidden")},
	}[key.Name]
}

func TestARunReadsOutputsWithItsOwnTokenAndOnlyWhileItLasts(t *testing.T) {
	spec := specUsing("registry.opentofu.org/nigari-dev/nigari")
	stop, err := serveOutputs(t.Context(), workspace.Job{Workspace: manifest.Key{Namespace: "shop"}, Outputs: readOutputs}, spec)
	if err != nil {
		t.Fatal(err)
	}
	defer stop()
	env := spec.Providers[0].Env
	if env["NIGARI_NAMESPACE"] != "shop" || !slices.Contains(spec.Secrets, env["NIGARI_TOKEN"]) {
		t.Errorf("got %v, masking %v", env, spec.Secrets)
	}
	key := func(name string) manifest.Key { return manifest.Key{Namespace: "shop", Name: name} }
	as := func(token string) *client.Client {
		c, _ := client.New(env["NIGARI_SERVER"], client.Options{Token: auth.StaticToken(token)})
		t.Cleanup(func() { c.Close() })
		return c
	}
	own := as(env["NIGARI_TOKEN"])
	if shared, err := own.Outputs(t.Context(), key("vpc")); err != nil || !shared.Outputs["n"].Value.Type().IsSetType() {
		t.Errorf("got %v, %v", shared, err)
	}
	for name, want := range map[string]client.Code{
		"missing": client.CodeNotFound, "private": client.CodeNotShared, "new": client.CodeUnpublished, "remote": "state_encrypted", "A": "invalid_request",
	} {
		if _, err := own.Outputs(t.Context(), key(name)); client.CodeOf(err) != want || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
	for _, token := range []string{"", "another"} {
		if _, err := as(token).Outputs(t.Context(), key("vpc")); client.CodeOf(err) != client.CodeUnauthenticated {
			t.Errorf("with the token %q: %v", token, err)
		}
	}
	if _, err := own.PullState(t.Context(), key("vpc"), 0); client.CodeOf(err) != client.CodePermissionDenied {
		t.Errorf("the state: %v", err)
	}
	stop()
	if _, err := own.Outputs(t.Context(), key("vpc")); err == nil {
		t.Error("the token outlasts the run")
	}
}

func TestOtherRunsGetNoToken(t *testing.T) {
	own := workspace.Job{Outputs: readOutputs, Providers: []workspace.Provider{{Env: map[string]string{"NIGARI_SERVER": "https://127.0.0.1"}}}}
	for source, job := range map[string]workspace.Job{"hashicorp/random": {Outputs: readOutputs}, providerSource: own} {
		spec := specUsing(source)
		if _, err := serveOutputs(t.Context(), job, spec); err != nil || len(spec.Providers) > 0 {
			t.Errorf("%s: got %v, %v", source, spec.Providers, err)
		}
	}
}
