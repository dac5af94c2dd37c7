//go:build unix

package runner_test

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

// scenario is a part of a test that shares a team with others, since Gitea takes seconds to start.
type scenario struct {
	name string
	play func(*team)
}

func play(test *testing.T, files map[string]string, scenarios []scenario) {
	test.Parallel()
	t := newTeam(test, files)
	for _, s := range scenarios {
		test.Run(s.name, func(part *testing.T) {
			t.TB = part
			s.play(t)
		})
	}
	t.TB = test
}

func fleetOf(names ...string) map[string]string {
	files := map[string]string{}
	for _, name := range names {
		files["envs/"+name+".yaml"] = unit(name, "vars: {in: one}")
	}
	return files
}

// pushed returns once a direct push has been applied.
func (t *team) pushed(files map[string]string) {
	t.Helper()
	commit := t.push("main", files)
	t.expect("sync infra", "is at "+commit[:12])
	t.awaitStatus(commit, "apply (success|failure|pending: \\d)")
}

// reset moves a branch back to one of its commits.
func (t *team) reset(branch, commit string) {
	dir, remote := t.TempDir(), strings.Replace(t.gitea.CloneURL(t.repo), "://", "://ada:"+testgitea.Password+"@", 1)
	for _, args := range [][]string{{"clone", "--bare", remote, "."}, {"push", "--force", remote, commit + ":refs/heads/" + branch}} {
		git := exec.Command("git", args...)
		git.Dir, git.Env = dir, t.env
		done(git.Output())
	}
}

func TestOnlyWhatWasReviewedIsApplied(test *testing.T) {
	files := fleetOf("sly", "spare", "doomed", "retired", "later", "dns")
	files["envs/child.yaml"] = unit("child", "dependsOn: [{name: sly}], vars: {in: one}")
	files["envs/key.yaml"] = "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {k: v}}"
	play(test, files, []scenario{
		{"a push that prunes lets through nothing that waits", func(t *team) {
			t.push("sly", map[string]string{"envs/child.yaml": unit("child", "dependsOn: [{name: sly}], vars: {in: sly}")})
			number, _ := t.propose("sly", "sly", unit("sly", "vars: {in: sly}"))
			t.awaitComment(number, `"sly"`)
			done(t.ada.Merge(t.repo, number, "squash"))
			t.awaitComment(number, "### Applied: 2 waiting")
			t.pushed(map[string]string{"envs/spare.yaml": testgitea.Delete})
			t.awaitOutput("get spare", "there is no workspace")
			t.pushed(fleetOf("sly"))
			t.expect("output child out -o raw", "^one")
		}},
		{"a removal that is approved in a comment is pruned", func(t *team) {
			number, _ := t.propose("retired", "retired", testgitea.Delete)
			planID := t.awaitComment(number, `plan <code>(\w+).*will be destroyed`)[1]
			t.check(t.bob.Comment(t.repo, number, "nigari approve retired "+planID))
			t.awaitComment(number, "bob has approved")
			done(t.ada.Merge(t.repo, number, "squash"))
			t.awaitComment(number, "### Applied: 1 deleted")
		}},
		{"an approval in a comment is of that commit alone", func(t *team) {
			number, _ := t.propose("later", "later", unit("later", "vars: {in: two}"))
			t.check(t.bob.Comment(t.repo, number, "nigari approve later "+t.awaitComment(number, `plan <code>(\w+)`)[1]))
			t.awaitComment(number, "bob has approved")
			t.awaitStatus(t.push("later", map[string]string{"README.md": "The same plan."}), "plan success")
			done(t.ada.Merge(t.repo, number, "squash"))
			t.awaitComment(number, "### Applied: 1 waiting")
		}},
		{"a removal without review outlasts the next push", func(t *team) {
			t.push("doomed", map[string]string{"envs/key.yaml": testgitea.Delete})
			number, _ := t.propose("doomed", "doomed", testgitea.Delete)
			t.awaitComment(number, "will be destroyed")
			done(t.ada.Merge(t.repo, number, "squash"))
			t.awaitComment(number, "### Applied: 1 waiting")
			t.pushed(map[string]string{"README.md": "Words."})
			t.expect("get doomed", "Status +Ready")

			// The next pull request shows it, and so can have it reviewed.
			number, _ = t.propose("sweep", "note", "# Nothing.\n")
			t.awaitComment(number, "doomed.*will be destroyed")
			t.check(t.bob.Approve(t.repo, number))
			done(t.ada.Merge(t.repo, number, "squash"))
			t.awaitComment(number, "### Applied: 1 deleted")
			t.expect("get --kind secret", "key") // no plan has shown that
		}},
		{"a plan cannot read the token, with which it could approve itself", func(t *team) {
			t.push("token", map[string]string{"envs/b.yaml": unit("b", "expressions: {in: secrets.forge.token}")})
			number, _ := t.propose("token", "a", unit("a", "varsFrom: [{varName: in, secretRef: {name: forge, key: token}}]"))
			t.awaitComment(number, "cannot be planned.*workspace a: .*credentials of the repository.*workspace b: .*credentials of the repository")
		}},
		{"it keeps its forge when a token goes and comes back", func(t *team) {
			t.configure("token:", "other:")
			t.expect("sync infra", `has no key "token"`)
			t.configure()
			number, _ := t.propose("dns", "dns", unit("dns", "vars: {in: two}"))
			t.awaitComment(number, `"two"`)
		}},
		{"without its forge it follows the branch alone", func(t *team) {
			t.configure(", forge: gitea, pullRequests: {requireReview: true}", "")
			commit := t.push("main", map[string]string{"envs/dns.yaml": unit("dns", "vars: {in: three}")})
			t.expect("sync infra", "is at "+commit[:12])
			t.expect("output dns out -o raw", "^three")
			if status := t.nigari("get --kind repository infra -o yaml"); strings.Contains(status, "/pulls/") {
				t.Errorf("it still has pull requests:\n%s", status)
			}
		}},
	})
}

func TestAPlanKeepsUpWithTheBranch(test *testing.T) {
	var number int
	var head string
	change := func(value string) map[string]string {
		return map[string]string{"envs/app.yaml": unit("app", fmt.Sprintf(`expressions: {in: '"%s-${outputs.network.out}"'}`, value))}
	}
	network := func(value string) map[string]string {
		return map[string]string{"envs/network.yaml": unit("network", "vars: {in: "+value+"}")}
	}
	play(test, fleetOf("network", "app"), []scenario{
		{"a newer push cancels the older plan", func(t *team) {
			pid, release := t.hold("plan", func() { number, _ = t.propose("app", "app", change("old")["envs/app.yaml"]) })
			defer release()
			head = t.push("app", change("new"))
			t.awaitComment(number, `"new-one"`)
			t.await("no such process", func() string { return fmt.Sprint(syscall.Kill(pid, 0)) })
		}},
		{"a change to a parent that only the pull request has turns the status back", func(t *team) {
			t.pushed(network("two"))
			t.awaitComment(number, `not the one that was first shown.*"new-two"`)
		}},
		{"to push away and back accepts nothing", func(t *team) {
			t.check(t.ada.Comment(t.repo, number, "nigari plan"))
			t.awaitStatus(t.push("app", map[string]string{"README.md": "Away."}), "plan success")
			t.reset("app", head)
			t.awaitComment(number, `not the one that was first shown.*Planned at .`+head[:12])
		}},
		{"a new dependent joins the plan", func(t *team) {
			t.pushed(map[string]string{"envs/cdn.yaml": unit("cdn", "expressions: {in: outputs.app.out}")})
			t.awaitComment(number, "### Plan: 2 planned.*cdn")
		}},
		{"a reviewer accepts a changed plan", func(t *team) {
			t.check(t.bob.Comment(t.repo, number, "nigari plan"))
			t.awaitStatus(head, "plan success")
		}},
		{"a plan that an apply overtakes is made again", func(t *team) {
			_, release := t.hold("plan", func() { t.push("app", change("slow")) })
			t.pushed(network("three"))
			release()
			t.awaitComment(number, `"slow-three"`)
		}},
		{"what a rate limit has kept back is said later", func(t *team) {
			t.limited.Store(true)
			t.check(t.bob.Comment(t.repo, number, "nigari approve"))
			t.awaitComment(number, "The commands are")
		}},
		{"a server that is killed after it has stored a merge applies it", func(t *team) {
			t.check(t.bob.Approve(t.repo, number))
			_, release := t.hold("plan", func() { done(t.ada.Merge(t.repo, number, "merge")) })
			t.kill()
			release()
			t.serve(t.address)
			t.awaitComment(number, "### Applied: 2 applied")
			t.expect("runs app", `applied .* forge:\S+/bob`)
		}},
	})
}
