package workspace_test

import (
	"slices"
	"testing"
)

func TestReplacedSecretIsMaskedWhileTheStateHoldsIt(t *testing.T) {
	w := newWorld(t)
	e := w.engine()
	a := func(value string) string {
		return object("Secret", "s", "stringData: {secret: "+value+"}") + ws("a", "varsFrom: [{secretRef: {name: s, key: secret}}]")
	}
	masked := func() bool { return slices.Contains(w.jobs[len(w.jobs)-1].Secrets, "first-hunter2") }
	apply(t, e, "a:Applied", a("first-hunter2"))
	w.faults["a"] = failApply
	apply(t, e, "a:Failed/ApplyFailed", a("second-hunter2"))
	apply(t, e, "a:Applied", a("second-hunter2"))
	expect(t, masked(), true)

	apply(t, e, "a:Applied", a("third-hunter2"))
	apply(t, e, "a:Applied", a("fourth-hunter2"))
	expect(t, masked(), false)

	apply(t, e, "a:NoChanges", ws("a", "vars: {secret: fourth-hunter2}"))
	expect(t, must(e.Outputs(t.Context(), key("a"))).Outputs["url"].Sensitive, false)
}
