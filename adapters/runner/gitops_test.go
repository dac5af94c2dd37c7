//go:build unix

package runner_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testgitea"
)

func smallFleet() map[string]string {
	return map[string]string{
		"envs/network.yaml": unit("network", "vars: {in: one}"),
		"envs/app.yaml":     unit("app", "expressions: {in: outputs.network.out}"),
		"envs/dns.yaml":     unit("dns", "vars: {in: one}"),
	}
}

func TestAPullRequestIsPlannedAndItsMergeApplied(test *testing.T) {
	test.Parallel()
	t := newTeam(test, smallFleet())
	t.serve("127.0.0.1:0") // which must say nothing twice

	// Open, push again, review, merge.
	first, _ := t.propose("first", "network", unit("network", "vars: {in: two}"))
	t.awaitComment(first, `### Plan: 2 planned.*"one" -> "two".*#/repositories/default/infra/pulls/1`)
	t.check(t.bob.Approve(t.repo, first))
	head := t.push("first", map[string]string{"envs/network.yaml": unit("network", "vars: {in: three}")})
	if comment := t.awaitComment(first, `.*"one" -> "three".*`)[0]; strings.Contains(comment, "dns") {
		t.Errorf("it does not touch dns:\n%s", comment)
	}
	t.awaitStatus(head, "nigari/infra/plan success: 2 Workspaces planned")

	// A rival, which shares the dependent.
	rival, rivalHead := t.propose("rival", "app", unit("app", `expressions: {in: 'upper(outputs.network.out)'}`))
	t.awaitComment(first, "Pull request 2.* also changes `app`")
	t.awaitComment(rival, "Pull request 1.* also changes `app`.*\"ONE\"")
	t.check(t.bob.Approve(t.repo, rival))

	t.check(t.bob.Approve(t.repo, first))
	merge := done(t.ada.Merge(t.repo, first, "squash"))
	t.awaitComment(first, "### Applied: 2 applied")
	t.awaitStatus(merge, "nigari/infra/apply success: 2 applied")
	t.expect("runs app", `applied .* forge:\S+/bob +`+merge[:12]+` \(#1\) by ada`)

	// The rival's plan is stale. If it is merged all the same, the new plan waits for a second person.
	t.awaitComment(rival, `not the one that was first shown.*"THREE"`)
	t.awaitStatus(rivalHead, "plan pending: its plan has changed")
	done(t.ada.Merge(t.repo, rival, "merge"))
	command := t.awaitComment(rival, "### Applied: 1 waiting.*`(nigari approve app \\w+)`")[1]
	t.check(t.ada.Comment(t.repo, rival, command))
	t.awaitComment(rival, "ada is an author")
	t.expect("output app out -o raw", "^three")
	t.check(t.bob.Comment(t.repo, rival, command))
	t.awaitComment(rival, "### Applied: 1 applied")
	t.expect("output app out -o raw", "^THREE")

	// An approval of an earlier commit is none.
	late, _ := t.propose("late", "dns", unit("dns", "vars: {in: two}"))
	t.awaitComment(late, `"two"`)
	t.check(t.bob.Approve(t.repo, late))
	t.push("late", map[string]string{"envs/dns.yaml": unit("dns", "vars: {in: sly}")})
	t.awaitComment(late, `"sly"`)
	done(t.ada.Merge(t.repo, late, "rebase"))
	t.awaitComment(late, "### Applied: 1 waiting.*Nobody who may write")
	t.expect("output dns out -o raw", "^one")

	// The servers are killed before a merge, whose apply then fails. Its words stay text.
	failing, head := t.propose("failing", "dns", unit("dns", "vars: {in: one, fail: true}"))
	t.awaitStatus(head, "plan success")
	t.check(t.bob.Approve(t.repo, failing))
	t.kill()
	merge = done(t.ada.Merge(t.repo, failing, "rebase"))
	t.serve(t.address)
	comment := t.awaitComment(failing, "### Applied: 1 failed.*@everyone.*")[0]
	for i, part := range strings.Split(comment, "```") {
		if inCode := i%2 == 1; !inCode && strings.Contains(part, "everyone") || strings.Contains(part, "\n/") {
			t.Errorf("this could act:\n%s", part)
		}
	}
	t.awaitStatus(merge, "apply failure: 1 failed")
}

func TestABranchIsFollowedAndNotTrusted(test *testing.T) {
	test.Parallel()
	t := newTeam(test, smallFleet())

	// A faulty commit changes nothing, whatever else is in it.
	for file, c := range map[string]struct{ content, fault string }{
		"a": {unit("a", "colour: auto"), `envs/a.yaml:1: workspace a: unknown field "colour"`},
		"b": {"{apiVersion: nigari.dev/v1alpha1, kind: Namespace, metadata: {name: default}}", "cannot hold a Namespace"},
		"c": {unit("c, namespace: other", ""), "may not write in the namespace other"},
		"d": {"{apiVersion: v1, kind: Secret, metadata: {name: d}, from: {k: {env: HOME}}}", "HOME is empty or not set"},
		"e": {unit("e", "varFiles: [/etc/hostname]"), "outside"},
	} {
		good := done(t.ada.Head(t.repo, "main"))
		bad := t.push("main", map[string]string{"envs/" + file + ".yaml": c.content, "envs/dns.yaml": unit("dns", "vars: {in: two}")})
		t.expect("sync infra", c.fault)
		t.awaitStatus(bad, "apply failure")
		done(t.ada.ForcePush(t.repo, "main", good, map[string]string{"README.md": file}))
	}
	good := done(t.ada.Head(t.repo, "main"))
	t.push("main", map[string]string{"envs": testgitea.Delete})
	t.expect("sync infra", "nothing of commit")
	t.expect("get", `(?s)app +Ready.*dns +Ready.*network +Ready`)
	t.expect("output dns out -o raw", "^one")

	// After a force push and a burst, the head wins, and what has left it is pruned.
	done(t.ada.ForcePush(t.repo, "main", good, map[string]string{"envs/app.yaml": testgitea.Delete}))
	for i := range 3 {
		t.push("main", map[string]string{"envs/dns.yaml": unit("dns", fmt.Sprintf("vars: {in: v%d}", i))})
	}
	t.awaitOutput("output dns out -o raw", "^v2")
	t.awaitOutput("get app", "there is no workspace")

	// A change by hand is warned of, and undone.
	t.check(os.Mkdir(filepath.Join(t.dir, "m"), 0o700))
	t.check(os.WriteFile(filepath.Join(t.dir, "m", "main.tf"), []byte(echoModule), 0o600))
	t.check(os.WriteFile(filepath.Join(t.dir, "hand.yaml"), []byte(unit("dns", "module: {source: ./m}, vars: {in: hand}")), 0o600))
	t.expect("apply -f hand.yaml --yes", "belongs to the repository infra, which will undo this")
	t.await("^v2", func() string { t.nigari("sync infra"); return t.nigari("output dns out -o raw") })

	// A second Repository cannot take the same objects.
	second := strings.Replace(string(done(os.ReadFile(filepath.Join(t.dir, "repository.yaml")))), "name: infra", "name: second", 1)
	t.check(os.WriteFile(filepath.Join(t.dir, "second.yaml"), []byte(second), 0o600))
	t.expect("apply -f second.yaml", "")
	t.expect("sync second", "it belongs to the repository default//infra")
	t.expect("delete --kind repository second --yes", "Deleted")

	forged := done(http.NewRequestWithContext(t.Context(), http.MethodPost, t.webhook(), strings.NewReader("{}")))
	forged.Header.Set("X-Gitea-Signature", strings.Repeat("0", 64))
	answer := done(http.DefaultClient.Do(forged)) //nolint:bodyclose // it is, below
	if t.check(answer.Body.Close()); answer.StatusCode != http.StatusNotFound {
		t.Errorf("a forged webhook gets %s", answer.Status)
	}

	// A fork is planned only when a maintainer asks for that very commit.
	eve := done(t.gitea.AddUser("eve"))
	fork := done(eve.Fork(t.repo))
	done(eve.Commit(fork, "idea", map[string]string{"envs/dns.yaml": unit("dns", "vars: {in: idea}")}))
	number := done(eve.OpenPullRequest(t.repo, "eve:idea", "An idea"))
	command := t.awaitComment(number, "comment `(nigari plan \\w+)`")[1]
	t.check(eve.Comment(t.repo, number, command))
	t.check(t.bob.Comment(t.repo, number, command[:len("nigari plan ")+16])) // two commits can be made to share that much
	if comment := t.awaitComment(number, ".*did not name the last commit.*")[0]; strings.Contains(comment, "### Plan") {
		t.Errorf("it was planned:\n%s", comment)
	}
	t.check(t.bob.Comment(t.repo, number, command))
	t.awaitComment(number, `### Plan.*"idea"`)
	head := done(eve.Commit(fork, "idea", map[string]string{"envs/dns.yaml": unit("dns", "vars: {in: worse}")}))
	if comment := t.awaitComment(number, ".*nigari plan "+head[:16]+".*")[0]; strings.Contains(comment, "worse") {
		t.Errorf("the next commit was planned:\n%s", comment)
	}
}

// BenchmarkPullRequest times a push to one leaf of 1,000 Workspaces, until its comment is there.
func BenchmarkPullRequest(b *testing.B) {
	files := map[string]string{"envs/root.yaml": unit("root", ""), "envs/leaf.yaml": unit("leaf", "dependsOn: [{name: root}]")}
	for i := range 998 { // these are stored, and need no run
		files[fmt.Sprintf("envs/%d/w%d.yaml", i/100, i)] = unit(fmt.Sprint("w", i), "suspend: true, dependsOn: [{name: root}]")
	}
	t := newTeam(b, files)
	number, _ := t.propose("change", "leaf", unit("leaf", "vars: {in: first}"))
	t.awaitComment(number, "first")
	t.check(os.Remove(filepath.Join(t.dir, "calls")))
	var waited time.Duration
	for i := 0; b.Loop(); i++ {
		t.push("change", map[string]string{"envs/leaf.yaml": unit("leaf", fmt.Sprintf("vars: {in: push%d}", i))})
		pushed := time.Now()
		t.awaitComment(number, fmt.Sprintf(`"push%d"`, i))
		waited += time.Since(pushed)
	}
	calls := string(done(os.ReadFile(filepath.Join(t.dir, "calls"))))
	b.ReportMetric(waited.Seconds()/float64(b.N), "s/comment")
	b.ReportMetric(float64(strings.Count(calls, "\n")-strings.Count(calls, "/leaf/")), "starts-for-others")
}
