package gitlab_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/forgetest"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/gitlab"
	"github.com/nigari-dev/nigari/tofu/gitops/forge/internal/pretend"
)

func TestConformance(t *testing.T) { forgetest.Run(t, gitlab.Driver(), newServer(t)) }

// proposed returns a server with one merge request, by bob.
func proposed(t *testing.T) (*server, forge.Forge) {
	s := newServer(t)
	s.Push(t, "bob", "topic")
	s.Open(t, "bob", "topic", "main")
	f, err := gitlab.Driver().Open(s.Config())
	if err != nil {
		t.Fatal(err)
	}
	return s, f
}

func people(t *testing.T, f forge.Forge, head string) forge.People {
	t.Helper()
	people, err := f.People(t.Context(), forge.PullRequest{Number: 1, Author: "bob", Head: head})
	if err != nil {
		t.Fatal(err)
	}
	return people
}

func TestApprovalCountsOnlyIfItsTimeLeavesNoDoubt(t *testing.T) {
	for name, test := range map[string]struct {
		// afterPush is when the approval came. The pushes are two minutes apart.
		afterPush time.Duration
		undated   bool
		counts    bool
	}{
		"before the push":      {afterPush: -time.Minute},
		"at the push":          {},
		"just after the push":  {afterPush: 5 * time.Second},
		"well after the push":  {afterPush: 6 * time.Second, counts: true},
		"just before the next": {afterPush: 115 * time.Second},
		"after the next":       {afterPush: 3 * time.Minute},
		"without a date":       {afterPush: time.Minute, undated: true},
	} {
		t.Run(name, func(t *testing.T) {
			s, f := proposed(t)
			head, pushed := s.Push(t, "bob", "topic"), s.Now
			for range pretend.PageSize {
				s.Push(t, "bob", "topic")
			}
			s.Pulls[0].Reviews = []pretend.Review{{User: "cy", Approves: true, At: pushed.Add(test.afterPush)}}
			if test.undated {
				s.alter = func(o object) { delete(o, "approved_at") }
			}
			if got := people(t, f, head).Approvers; slices.Contains(got, "cy") != test.counts {
				t.Errorf("the approvers are %v", got)
			}
		})
	}
}

func TestApprovalOutlivesANewVersionOfTheSameHead(t *testing.T) {
	s, f := proposed(t)
	s.Approve(t, "cy", 1)
	head := s.Pulls[0].Head()
	s.Change(1, func(p *pretend.Pull) { p.Heads = append(p.Heads, pretend.Commit{ID: head, Pushed: s.Now}) })
	if got := people(t, f, head).Approvers; !slices.Equal(got, []string{"cy"}) {
		t.Errorf("the approvers are %v", got)
	}
}

func TestCommitterIsAnAuthor(t *testing.T) {
	s, f := proposed(t)
	s.Change(1, func(p *pretend.Pull) { p.Commits[0].Author, p.Commits[0].Committer = "a stranger", "ann" })
	if got := people(t, f, s.Pulls[0].Head()).Authors; !slices.Equal(got, []string{"ann", "bob"}) {
		t.Errorf("the authors are %v", got)
	}
}

func TestUnreadableCommitsAreAnError(t *testing.T) {
	_, f := proposed(t)
	if _, err := f.People(t.Context(), forge.PullRequest{Number: 2}); err == nil || !strings.Contains(err.Error(), "may not read its code") {
		t.Errorf("got %v", err)
	}
}

func TestMergeRequestIsOpenDuringItsMerge(t *testing.T) {
	s, f := proposed(t)
	s.alter = func(o object) { o["state"] = "locked" }
	listed, err := f.PullRequests(t.Context(), "main", s.Now)
	if len(listed) != 1 || !listed[0].Open || listed[0].MergeCommit != "" {
		t.Errorf("got %+v, %v", listed, err)
	}
}

func TestNeitherAStrangerNorABlockedMemberCanWrite(t *testing.T) {
	s, f := proposed(t)
	if may, err := f.CanWrite(t.Context(), "cy"); may || err != nil {
		t.Errorf("one who is no member: got %v, %v", may, err)
	}
	s.alter = func(o object) { o["state"] = "blocked" }
	if may, err := f.CanWrite(t.Context(), "bob"); may || err != nil {
		t.Errorf("one who is blocked: got %v, %v", may, err)
	}
}

func TestPendingStatusIsCanceledOnlyToRewordIt(t *testing.T) {
	s, f := proposed(t)
	for _, description := range []string{"Waiting", "Waiting", "Planning"} {
		if err := f.SetStatus(t.Context(), s.Pulls[0].Head(), forge.Status{Name: "plan", State: forge.Pending, Description: description}); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"pending", "canceled", "pending"}; !slices.Equal(s.states, want) {
		t.Errorf("got %v, want %v", s.states, want)
	}
}
