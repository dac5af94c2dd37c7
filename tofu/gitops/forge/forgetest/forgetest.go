// Package forgetest is the suite that each driver of package forge passes.
package forgetest

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

// Host is a forge with one repository, and the people who use it. Its methods fail the test if they cannot act.
//
// The repository has the branch main, and no pull request. Ann owns it, bob and cy may write, and eve may only
// read. The forge spells Ann with a capital. It puts five items at most on a page.
type Host interface {
	// Config signs in as none of those people.
	Config() forge.Config
	// Push adds a commit, which conflicts with no other, to a branch. A new branch starts from main.
	// Eve's branches are in her fork.
	Push(t *testing.T, user, branch string) (commit string)
	// Rewrite force-pushes a branch to one new commit on top of main.
	Rewrite(t *testing.T, user, branch string) (commit string)
	// Open opens a pull request of a branch into base.
	Open(t *testing.T, user, branch, base string) (number int)
	// Comment adds a comment.
	Comment(t *testing.T, user string, number int, body string)
	// Approve approves the head.
	Approve(t *testing.T, user string, number int)
	// Withdraw takes an approval back.
	Withdraw(t *testing.T, user string, number int)
	// MergeStyles names the ways to merge. The name of one that needs main not to have moved has "fast-forward" in it.
	MergeStyles() []string
	// Merge returns the head of main after the merge.
	Merge(t *testing.T, user string, number int, style string) (commit string)
	// Close closes a pull request without a merge.
	Close(t *testing.T, number int)
	// Resolve returns the commit that git finds at a reference, with those credentials.
	Resolve(t *testing.T, ref, username, password string) (commit string)
	// Status returns what the forge shows for a commit under a name.
	Status(t *testing.T, commit, name string) forge.Status
	// Delivery returns a delivery of a webhook that has that secret.
	Delivery(t *testing.T, secret string) (header http.Header, body []byte)
	// Wait returns once the forge's clock has moved far enough for it to tell what came before from what comes after.
	Wait()
}

// Run tests a driver. Its subtests share the host, one after another.
func Run(t *testing.T, driver forge.Driver, host Host) {
	f, err := driver.Open(host.Config())
	if err != nil {
		t.Fatal(err)
	}
	s := suite{driver, host, f}
	t.Run("MergeCommitIsTheBranchsHeadInEachStyle", s.merges)
	t.Run("ApprovalsAreOfTheHead", s.approvals)
	t.Run("AuthorsAreOfEveryCommit", s.authors)
	t.Run("CommentsAreWholeAndInOrder", s.comments)
	t.Run("StatusIsReplaced", s.statuses)
	t.Run("PullRequestsAreWholeAndOfOneBranch", s.pullRequests)
	t.Run("OnlyWritersCanWrite", s.writers)
	t.Run("OnlyTheSecretVerifies", s.webhooks)
	t.Run("MalformedConfigIsRefused", s.malformed)
	t.Run("RateLimitStopsRequests", s.rateLimits)
	t.Run("RefusalIsAnErrorWithoutTheToken", s.refusals)
	t.Run("RedirectTakesNoTokenAway", s.redirects)
	t.Run("ContextEndsEachCall", s.contexts)
}

type suite struct {
	driver forge.Driver
	host   Host
	forge  forge.Forge
}

// propose opens a pull request of one commit into main.
func (s suite) propose(t *testing.T, user, branch string) (number int, head string) {
	t.Helper()
	head = s.host.Push(t, user, branch)
	return s.host.Open(t, user, branch, "main"), head
}

func (s suite) list(t *testing.T, branch string, since time.Time) map[int]forge.PullRequest {
	t.Helper()
	listed, err := s.forge.PullRequests(t.Context(), branch, since)
	check(t, err)
	byNumber := map[int]forge.PullRequest{}
	for _, pr := range listed {
		byNumber[pr.Number] = pr
	}
	equal(t, "distinct pull requests", len(byNumber), len(listed))
	return byNumber
}

func (s suite) get(t *testing.T, number int) forge.PullRequest {
	t.Helper()
	pr, listed := s.list(t, "main", time.Time{})[number]
	if !listed {
		t.Fatalf("pull request %d is not listed", number)
	}
	return pr
}

func (s suite) people(t *testing.T, pr forge.PullRequest) forge.People {
	t.Helper()
	people, err := s.forge.People(t.Context(), pr)
	check(t, err)
	return people
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal takes a list of names in any order.
func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
