package github_test

import (
	"slices"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/forgetest"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/github"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/pretend"
)

func TestConformanceWithAToken(t *testing.T) { forgetest.Run(t, github.Driver(), newServer(t)) }

func (s *server) open(t *testing.T) forge.Forge {
	t.Helper()
	f, err := github.Driver().Open(s.Config())
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// first returns what the driver says of the first pull request.
func (s *server) first(t *testing.T) (forge.PullRequest, forge.People) {
	t.Helper()
	f := s.open(t)
	listed, err := f.PullRequests(t.Context(), "main", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	people, err := f.People(t.Context(), listed[0])
	if err != nil {
		t.Fatal(err)
	}
	return listed[0], people
}

func TestOnlyAVerdictUndoesAnApproval(t *testing.T) {
	for state, stands := range map[string]bool{"COMMENTED": true, "PENDING": true, "DISMISSED": false} {
		s := newServer(t)
		head := s.Push(t, "bob", "topic")
		s.Approve(t, "cy", s.Open(t, "bob", "topic", "main"))
		s.moreReviews = []object{{"user": user("cy"), "state": state, "commit_id": head}}
		if _, people := s.first(t); slices.Contains(people.Approvers, "cy") != stands {
			t.Errorf("after a review that is %s, the approvers are %v", state, people.Approvers)
		}
	}
}

func TestAuthorsAreFoundBeyond250Commits(t *testing.T) {
	s := newServer(t)
	for range 250 {
		s.Push(t, "bob", "long")
	}
	s.Push(t, "cy", "long")
	s.Change(s.Open(t, "bob", "long", "main"), func(p *pretend.Pull) {
		p.Commits[0].Committer, p.Commits[1].Committer, p.Commits[2].Author = "ann", "web-flow", ""
	})
	if _, people := s.first(t); !slices.Equal(people.Authors, []string{"ann", "bob", "cy"}) {
		t.Errorf("got %v", people.Authors)
	}
}

func TestBranchOfADeletedRepositoryIsAFork(t *testing.T) {
	s := newServer(t)
	s.Push(t, "bob", "of-a-deleted-fork")
	s.Open(t, "bob", "of-a-deleted-fork", "main")
	if pr, _ := s.first(t); !pr.Fork {
		t.Errorf("got %+v", pr)
	}
}

func TestOldPullRequestsAreNotPagedThrough(t *testing.T) {
	s := newServer(t)
	s.Push(t, "bob", "topic")
	for range 4 * pretend.PageSize {
		s.Close(t, s.Open(t, "bob", "topic", "main"))
	}
	listed, err := s.open(t).PullRequests(t.Context(), "main", s.Now)
	if requests := s.requests["GET ~/pulls"]; len(listed) != 1 || requests != 2 {
		t.Errorf("got %v, %v in %d requests", listed, err, requests)
	}
}

func TestSignatureCoversTheBody(t *testing.T) {
	header, body := newServer(t).Delivery(t, "secret")
	if github.Driver().Verify(header, append(body, ' '), []byte("secret")) {
		t.Error("another body was accepted")
	}
}
