package workspace_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

type helperFunc func(workspace.Purpose) string

func (f helperFunc) Credentials(_ context.Context, _ manifest.Key, purpose workspace.Purpose) (map[string]string, error) {
	return map[string]string{"TOKEN": f(purpose)}, nil
}

func TestHelperIsAskedForEachStepAndTriggersNothing(t *testing.T) {
	w := newWorld(t)
	issued := 0
	e := w.engine(func(o *workspace.Options) {
		o.Helpers = map[string]workspace.Helper{"sts": helperFunc(func(p workspace.Purpose) string { issued++; return fmt.Sprint(p, issued) })}
	})
	w.onPlan = func(_ context.Context, job workspace.Job) error {
		expect(t, job.Credentials["TOKEN"], "plan1")
		return nil
	}
	w.onApply = func(job workspace.Job, _ change) { expect(t, job.Credentials["TOKEN"], "apply2") }
	all := ws("a", "providers: [{name: p}]") + object("Provider", "p", "spec: {credentials: {helper: sts}}")
	apply(t, e, "a:Applied", all)
	apply(t, e, "a:Unchanged", all)
	expect(t, issued, 2)
}

func TestFileKeysThatTheModuleLacksCountForNothing(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	run := func(size, other string) string {
		b := bundle(t, ws("a", "varFiles: [env.yaml], vars: {shape: manifest}"))
		text := func(s string) manifest.Value { return manifest.Value{Value: cty.StringVal(s)} }
		b.Files = map[manifest.Key]workspace.Files{key("a"): {Vars: map[string]manifest.Value{"size": text(size), "shape": text("file"), "other": text(other)}}}
		report, err := e.Apply(t.Context(), b, workspace.ApplyOptions{})
		return summary(report, err) + strings.Join(report[0].Warnings, "")
	}
	expect(t, run("small", "x"), "a:Applied")
	expect(t, run("small", "y"), "a:Unchanged")
	expect(t, run("large", "y"), "a:Applied")
	expect(t, strings.HasPrefix(w.cloud["a"], `"manifest"`) && strings.Contains(w.cloud["a"], "large"), true)
}

func TestNamespaceBoundsTheURLsOfARestrictedEngine(t *testing.T) {
	for url, allowed := range map[string]bool{
		"s3://acme/prod/vpc.tfstate":                          true,
		"s3://acme/prod/a/b.tfstate?region=eu-west-1":         true,
		"s3://acme/dev/vpc.tfstate":                           false,
		"s3://acme/prod/../dev/vpc.tfstate":                   false,
		"s3://acme/prod/%2e%2e/dev/vpc.tfstate":               false,
		"s3://acme-other/prod/vpc.tfstate":                    false,
		"s3://acme/prod/vpc.tfstate?endpoint=http://x.test":   false,
		"s3://acme/prod/vpc.tfstate?region=x.test%2f":         false,
		"s3://acme/prod/vpc.tfstate?region=a&region=x.test/b": false,
	} {
		w := newWorld(t)
		w.objects[url] = []byte(`{"version":4,"serial":1,"lineage":"x","outputs":{}}`)
		e := w.engine(func(o *workspace.Options) { o.Restrict = true })
		apply(t, e, "", object("Namespace", "default", `spec: {allow: {urls: ["s3://acme/prod/*"]}}`), object("RemoteState", "r", "spec: {url: '"+url+"'}"))
		_, err := e.Outputs(t.Context(), key("r"))
		refusal, _ := errors.AsType[*workspace.RemoteStateError](err)
		if allowed != (err == nil) || !allowed && refusal.Code != "state_bucket_not_allowed" {
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestSecretFromAURLIsReadAtRunTime(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	all := ws("a", "varsFrom: [{secretRef: {name: s, key: size}}]") + object("Secret", "s", "from: {size: {url: 'vault://size'}}")
	apply(t, e, "a:Failed/SecretUnavailable", all)
	w.objects["vault://size"] = []byte("small")
	tick(t, e, "a", "Applied")
	w.objects["vault://size"] = []byte("\xff")
	expect(t, strings.Contains(tick(t, e, "a", "Failed/InvalidInput").Message, "not UTF-8"), true)
}

func TestModuleThatReadsOutputsRunsAfterTheirProducer(t *testing.T) {
	w := newWorld(t)
	w.reads = []workspace.Read{{Variable: "in1", Position: "main.tf:1"}}
	e := w.engine()
	report := apply(t, e, "z:Applied a:Applied", ws("a", "vars: {in1: z}"), ws("z", ""))
	expect(t, strings.Contains(report[0].Warnings[0], "dependsOn") && len(report[1].Warnings) == 0, true)
	apply(t, e, "z:Applied a:NoChanges", ws("z", "vars: {size: 2}"))
}

func TestStrangerCannotTellUnsharedFromMissing(t *testing.T) {
	e := newWorld(t).engine()
	ask := func(namespace string) string {
		shared, err := e.SharedOutputs(t.Context(), key("a"), auth.Identity{Kind: auth.Workspace, Namespace: namespace, Name: "x"})
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(shared.Outputs.Names(), shared.Withheld)
	}
	missing := ask("stranger")
	apply(t, e, "a:Applied", object("Secret", "s", "stringData: {secret: hunter2-hunter2}"),
		ws("a", `outputs: {readers: ["*", "friend//*"]}, varsFrom: [{secretRef: {name: s, key: secret}}]`))
	expect(t, ask("stranger"), missing)
	expect(t, ask("friend"), "[out] [url]")
	expect(t, ask("default"), "[out url] []")
}

func TestNameCannotReachAnotherNamespace(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "a:Applied", ws("a", ""))
	sly := manifest.Key{Namespace: "other", Name: "../default/a"}
	_, err := e.Get(t.Context(), sly)
	expect(t, errors.Is(err, workspace.ErrNotFound), true)
	expect(t, errors.Is(e.Suspend(t.Context(), sly, "", workspace.Caller{}), workspace.ErrNotFound), true)
}

func TestSnapshotIsStoredOnlyUnderItsOwnDigest(t *testing.T) {
	e := newWorld(t).engine()
	digest := digestOf("module")
	expect(t, errors.Is(e.PutSnapshot(t.Context(), "default", digest, strings.NewReader("forged")), workspace.ErrRefused), true)
	expect(t, must(e.HasSnapshot(t.Context(), "default", digest)), false)
	expect(t, e.PutSnapshot(t.Context(), "default", digest, strings.NewReader("module")), nil)
	expect(t, must(e.HasSnapshot(t.Context(), "default", digest)), true)
	expect(t, must(e.HasSnapshot(t.Context(), "other", digest)), false)
}
