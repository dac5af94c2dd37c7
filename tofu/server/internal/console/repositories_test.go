package console_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

func (b *browser) links(selector string, want ...string) {
	b.t.Helper()
	b.await(`(selector, want) => JSON.stringify([...document.querySelectorAll(selector)].map((a) => a.href)) === JSON.stringify(want)`, selector, want)
}

func TestARepositoryItsPullRequestAndItsCommits(t *testing.T) {
	t.Parallel()
	must := func(text string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	gitea, s := testgitea.New(t), startServer(t)
	ada, err := gitea.AddUser("ada")
	must("", err)
	repo := must(ada.CreateRepository("infra"))
	unit := func(name, spec string) string {
		return workspace("name: "+name, "module: {source: ../m}, deletionPolicy: Destroy, "+spec)
	}
	first := must(ada.Commit(repo, "main", map[string]string{
		"m/main.tf":     "variable \"size\" {}\nresource \"terraform_data\" \"it\" { input = var.size }\n",
		"envs/web.yaml": unit("web", "approval: destructive, vars: {size: small}"), "envs/old.yaml": unit("old", "vars: {size: small}"),
	}))

	b := openBrowser(t, s.url)
	b.signIn(adminToken)
	b.press("header a", "Repositories")
	b.see(".empty", "No Repositories")
	s.apply(0, fmt.Sprintf(`
{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}, spec: {allow: {urls: ["%s/*"]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: forge}, stringData: {token: "%s"}}
---
{apiVersion: nigari.dev/v1alpha1, kind: Repository, metadata: {name: infra}, spec: {url: "%s", path: envs, secretRef: {name: forge}, forge: gitea, prune: true, interval: 1h}}
`, gitea.URL, ada.Token, gitea.CloneURL(repo)))
	s.nigari(0, "sync", "infra")
	b.see(".repositories .badge", "Synced")
	b.fitsPhone()
	b.press(".repositories a", "infra")
	b.links("dl .commit a", gitea.URL+"/ada/infra/commit/"+first)

	// With no webhook and an interval of an hour, only the button makes the server look.
	must(ada.Commit(repo, "grow", map[string]string{"envs/web.yaml": unit("web", "vars: {size: large}"), "envs/old.yaml": testgitea.Delete}))
	number, err := ada.OpenPullRequest(repo, "grow", "Grow")
	must("", err)
	b.press("button", "Sync")
	b.see(".pulls .badge", "2 Workspaces planned")
	b.fitsPhone()
	b.press(".pulls a", "planned")
	b.see("[aria-label='default/web'] ins", `"large"`)
	b.see("[aria-label='default/web'] .notice", "Workspace web: approval changes from destructive to auto")
	b.see("[aria-label='default/old'] .diff summary", "terraform_data.it will be destroyed")
	b.see("[aria-label='default/old'] .badge", "Pruned")
	b.links(".heading a", gitea.URL+"/ada/infra/pulls/1")
	b.fitsPhone()

	merge := must(ada.Merge(repo, number, "squash"))
	s.nigari(0, "sync", "infra")
	commit := []string{gitea.URL + "/ada/infra/commit/" + merge, gitea.URL + "/ada/infra/pulls/1"}
	b.visit("#/activity")
	b.links(".activity tbody tr:first-child .commit a", commit...)
	b.visit("#/workspaces/default/web/runs")
	b.links(".run .commit a", commit...)
	b.press(".tabs a", "Overview")
	b.press("dd a", "default/infra")
	b.press("dd a", "Its Workspaces")
	b.see(".fleet a", "web")

	must(ada.Commit(repo, "main", map[string]string{"envs/web.yaml": unit("web", "colour: auto")}))
	b.visit("#/repositories/default/infra")
	b.press("button", "Sync")
	b.see(".notice", `unknown field "colour"`)

	b.press("[aria-label='Sign out']", "")
	b.signIn(s.nigari(0, "token", "create", "vera", "--role", "viewer"))
	b.visit("#/repositories/default/infra/")
	b.see(".summary .badge", "Problem")
	b.lacks("button", "Sync")

	linked := call[[]bool](b, `async (...urls) => {
		const { forgeLink } = await import("./js/commits.js");
		return urls.map((url) => forgeLink(url, "text") !== "text");
	}`, "https://git.example/a", "javascript:void(0)//https://git.example", "ssh://git@git.example/a", "//git.example", "")
	if diff := cmp.Diff([]bool{true, false, false, false, false}, linked); diff != "" {
		t.Errorf("which addresses become links (-want +got):\n%s", diff)
	}
}
