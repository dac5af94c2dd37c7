package forgetest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

// overAPage is more than a [Host] puts on a page.
const overAPage = 6

func (s suite) merges(t *testing.T) {
	for i, style := range s.host.MergeStyles() {
		t.Run(style, func(t *testing.T) {
			branch := fmt.Sprint("merge", i)
			number, head := s.propose(t, "bob", branch)
			if !strings.Contains(style, "fast-forward") {
				s.host.Push(t, "ann", "main")
			}
			s.host.Approve(t, "cy", number)
			equal(t, "MergeCommit before the merge", s.get(t, number).MergeCommit, "")

			merged := s.host.Merge(t, "ann", number, style)
			// A branch may be used again, which is nothing to its pull request.
			s.host.Push(t, "cy", branch)
			pr := s.get(t, number)
			equal(t, "MergeCommit", pr.MergeCommit, merged)
			equal(t, "Head", pr.Head, head)
			equal(t, "Open", pr.Open, false)
			equal(t, "People", s.people(t, pr), forge.People{Authors: []string{"bob"}, Approvers: []string{"cy"}, MergedBy: "ann"})
		})
	}
}

func (s suite) pullRequests(t *testing.T) {
	heads := map[int]string{}
	for i := range overAPage {
		number, head := s.propose(t, "ann", fmt.Sprint("list", i))
		heads[number] = head
	}
	forked, forkedHead := s.propose(t, "eve", "forked")
	heads[forked] = forkedHead
	s.host.Push(t, "bob", "release")
	s.host.Push(t, "bob", "backport")
	elsewhere := s.host.Open(t, "bob", "backport", "release")

	username, password, err := s.forge.GitCredentials(t.Context())
	check(t, err)
	future := time.Now().Add(24 * time.Hour)
	open := s.list(t, "main", future)
	for number, head := range heads {
		pr := open[number]
		want := forge.PullRequest{Number: number, Author: "ann", Head: head, Open: true, URL: pr.URL, Ref: pr.Ref, Updated: pr.Updated}
		if number == forked {
			want.Author, want.Fork = "eve", true
		}
		equal(t, "an open pull request", pr, want)
		equal(t, "the commit at "+pr.Ref, s.host.Resolve(t, pr.Ref, username, password), head)
		equal(t, "whether "+pr.URL+" ends with the number", strings.HasSuffix(pr.URL, fmt.Sprint("/", number)), true)
	}
	equal(t, "one into another branch", open[elsewhere], forge.PullRequest{})
	equal(t, "those into that branch", len(s.list(t, "release", future)), 1)

	s.host.Wait()
	for number := range heads {
		s.host.Close(t, number)
	}
	closed := s.list(t, "main", time.Time{})
	first := future
	for number := range heads {
		if closed[number].Updated.Before(first) {
			first = closed[number].Updated
		}
	}
	recent, later := s.list(t, "main", first), s.list(t, "main", future)
	for number, head := range heads {
		pr := recent[number]
		if pr.Head != head || pr.Open || pr.MergeCommit != "" {
			t.Errorf("pull request %d was closed since %v, and is listed as %+v", number, first, pr)
		}
		equal(t, "one that was closed before the time", later[number], forge.PullRequest{})
	}
	for number, pr := range recent {
		if !pr.Open && heads[number] == "" {
			t.Errorf("pull request %d is listed, though it was closed before %v", number, first)
		}
	}
}
