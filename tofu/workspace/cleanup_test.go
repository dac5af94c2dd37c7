package workspace_test

import (
	"testing"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestObjectsGoAfterTheirWorkspacesWithNoWatcher(t *testing.T) {
	secret, secretRef := object("Secret", "s", "stringData: {k: value}"), workspace.Ref{Kind: manifest.KindSecret, Key: key("s")}
	a := ws("a", "approval: destructive, deletionPolicy: Destroy")
	approve := func(t *testing.T, e *workspace.Engine) {
		expect(t, approveAs(t, e, "a", workspace.Caller{}), "a:Deleted")
	}
	for name, test := range map[string]struct {
		then func(*testing.T, *workspace.Engine)
		kept bool
	}{
		"the destroy is approved": {then: approve},
		"the Secret is stored again": {kept: true, then: func(t *testing.T, e *workspace.Engine) {
			apply(t, e, "", secret)
			approve(t, e)
		}},
		"another Workspace begins to use the Secret": {kept: true, then: func(t *testing.T, e *workspace.Engine) {
			apply(t, e, "b:Applied", ws("b", "varsFrom: [{secretRef: {name: s, key: k}, varName: size}]"))
			approve(t, e)
		}},
		"the destroy is rejected, and later asked for alone": {kept: true, then: func(t *testing.T, e *workspace.Engine) {
			expect(t, e.Reject(t.Context(), key("a"), statusOf(t, e, "a").LastPlan.ID, workspace.Caller{}), nil)
			must(e.Delete(t.Context(), []workspace.Ref{ref("a")}, workspace.Caller{}))
			approve(t, e)
		}},
	} {
		for _, queued := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				e := newWorld(t).engine()
				apply(t, e, "a:Applied", secret, a)
				work := workspace.Work{Delete: []workspace.Ref{ref("a"), secretRef}}
				if queued {
					must(e.Submit(t.Context(), work, workspace.Caller{}))
					tick(t, e, "a", "Waiting/AwaitingApproval")
				} else {
					expect(t, summary(e.Do(t.Context(), work, workspace.Caller{})), "a:Waiting/AwaitingApproval")
				}
				must(e.Version(t.Context(), secretRef))

				test.then(t, e)
				_, err := e.Version(t.Context(), secretRef)
				expect(t, err == nil, test.kept)
			})
		}
	}
}
