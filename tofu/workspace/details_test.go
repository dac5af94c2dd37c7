package workspace_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func hintsOf(details *manifest.Details) string {
	var hints []string
	for _, hint := range details.Hints {
		hints = append(hints, strings.TrimSpace(string(hint.Action)+" "+hint.Argument))
	}
	return strings.Join(hints, ", ")
}

func TestABlockedGrandchildNamesTheWorkspaceThatFailed(t *testing.T) {
	w := newWorld(t)
	w.faults["a"] = failApply
	report := apply(t, w.engine(), "a:Failed/ApplyFailed b:Blocked/DependencyNotReady c:Blocked/DependencyNotReady", ws("a", ""), ws("b", childOf("a")), ws("c", childOf("b")))
	expect(t, hintsOf(report[0].Details), "readLog")
	expect(t, report[2].Message, "b is not ready (DependencyNotReady), because of a (ApplyFailed)")
	expect(t, fmt.Sprint(report[2].Details.Related, report[2].Details.Facts), "[default//b default//a] map[cause:ApplyFailed]")
}

func TestAMessageNamesNoChildOfAnotherNamespace(t *testing.T) {
	e := newWorld(t).engine()
	stranger := strings.Replace(ws("secret-project", "dependsOn: [{name: a, namespace: default}]"), "labels:", "namespace: other, labels:", 1)
	apply(t, e, "a:Applied secret-project:Applied", ws("a", "outputs: {readers: ['other//*']}"), stranger)
	result := must(e.Delete(t.Context(), []workspace.Ref{ref("a")}, workspace.Caller{}))[0]
	expect(t, result.Reason, manifest.ReasonWaitingForDependents)
	expect(t, strings.Contains(result.Message, "secret-project"), false)
	expect(t, fmt.Sprint(result.Details.Related), "[other//secret-project]")
}

func TestTheEngineWordsNoCommand(t *testing.T) {
	command := regexp.MustCompile("\"[^\"\n]*(`nigari|\\bnigari [a-z]+ %| --[a-z]+)")
	err := filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
			if found := command.Find(must(os.ReadFile(path))); found != nil {
				t.Errorf("%s has %s: give the result a hint instead", path, found)
			}
		}
		return err
	})
	expect(t, err, nil)
}

func TestEveryKindIsStoredListedAndDeleted(t *testing.T) {
	specs := map[string]string{
		manifest.KindWorkspace: "spec: {module: {source: 'oci://registry.test/m'}}", manifest.KindSecret: "stringData: {a: b}",
		manifest.KindRemoteState: "spec: {url: 's3://bucket/key'}", manifest.KindRepository: "spec: {url: 'https://git.test/a/b'}",
		manifest.KindNotification: "spec: {format: slack, urlFrom: {secretRef: {name: chat, key: url}}}",
	}
	for _, kind := range manifest.Kinds() {
		e, b := newWorld(t).engine(), bundle(t, object(kind, "it", cmp.Or(specs[kind], "spec: {}")))
		if kind == manifest.KindNotification {
			expect(t, e.Put(t.Context(), bundle(t, object("Secret", "chat", "stringData: {url: 'https://chat.test/x'}")), workspace.Caller{}), nil)
		}
		expect(t, e.Put(t.Context(), b, workspace.Caller{}), nil)
		expect(t, len(must(e.List(t.Context(), kind, "", manifest.Selector{})).Objects()), 1)
		must(e.Delete(t.Context(), b.Refs(), workspace.Caller{}))
		expect(t, len(must(e.List(t.Context(), kind, "", manifest.Selector{})).Objects()), 0)
	}
}

func TestAnUnlockAndARestoreAreInTheAuditLog(t *testing.T) {
	e, ctx, ada := newWorld(t).engine(), t.Context(), workspace.Caller{Name: "ada"}
	apply(t, e, "a:Applied", ws("a", ""))
	must(e.Store().Lock(ctx, e.StateRecord(key("a")), state.LockInfo{ID: "stuck", Who: "ci"}))
	expect(t, e.Unlock(ctx, key("a"), "stuck", ada), nil)
	version := must(e.StateHistory(ctx, key("a")))[0].Version
	expect(t, e.RestoreState(ctx, key("a"), version, ada), nil)
	var got []string
	for _, entry := range must(access.NewAudit(e.Store(), access.Options{}).List(ctx, access.Query{Limit: 2})).Entries {
		got = append(got, entry.Who+" "+entry.Action+" "+entry.Detail)
	}
	expect(t, strings.Join(got, "; "), fmt.Sprintf("ada state.restoring version %d; ada lock.breaking lock stuck", version))
}

func TestAQueuedRunIsInTheTraceOfItsRequest(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	tracing := sdk.NewTracerProvider(sdk.WithSpanProcessor(spans))
	e := newWorld(t).engine(func(o *workspace.Options) { o.TracerProvider = tracing })
	ctx, request := tracing.Tracer("test").Start(t.Context(), "request")
	drain(t, e, must(e.Submit(ctx, workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, ws("a", ""))}}, workspace.Caller{})))
	expect(t, spans.Ended()[0].SpanContext().TraceID(), request.SpanContext().TraceID())
}
