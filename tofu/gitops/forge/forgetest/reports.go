package forgetest

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

func (s suite) comments(t *testing.T) {
	number, _ := s.propose(t, "bob", "discussed")
	opened := s.get(t, number).Updated
	check(t, s.forge.PutComment(t.Context(), number, 0, "Planning."))
	want := []forge.Comment{{Body: "Planning.", Own: true}}
	// The forge may note these in the conversation.
	s.host.Push(t, "bob", "discussed")
	s.host.Approve(t, "cy", number)
	s.host.Wait()
	for i := range overAPage {
		body := fmt.Sprintf("nigari plan\n«%d»", i)
		s.host.Comment(t, "ann", number, body)
		want = append(want, forge.Comment{Author: "ann", Body: body})
	}
	equal(t, "whether Updated moved", s.get(t, number).Updated.After(opened), true)

	got, err := s.forge.Comments(t.Context(), number)
	check(t, err)
	if len(got) != len(want) {
		t.Fatalf("got the comments %+v, want %+v", got, want)
	}
	want[0].Author = got[0].Author
	for i := range got {
		want[i].ID = got[i].ID
		equal(t, "whether IDs rise", i == 0 || got[i].ID > got[i-1].ID, true)
	}
	equal(t, "Comments", got, want)

	want[0].Body, want[0].Edited = strings.Repeat("x", s.forge.Info().CommentLimit), true
	check(t, s.forge.PutComment(t.Context(), number, want[0].ID, want[0].Body))
	got, err = s.forge.Comments(t.Context(), number)
	check(t, err)
	equal(t, "Comments after an edit", got, want)

	if s.forge.PutComment(t.Context(), number, 1<<30, "Lost.") == nil {
		t.Error("a comment that does not exist was replaced")
	}
}

func (s suite) statuses(t *testing.T) {
	_, own := s.propose(t, "bob", "checked")
	_, forked := s.propose(t, "eve", "checked-fork")
	for _, commit := range []string{own, forked} {
		other := forge.Status{Name: "other", State: forge.Success, Description: strings.Repeat("é🌍", 500)}
		check(t, s.forge.SetStatus(t.Context(), commit, other))
		for i, state := range []forge.State{forge.Pending, forge.Pending, forge.Success, forge.Pending, forge.Failure, forge.Success} {
			want := forge.Status{Name: "nigari/plan", State: state, Description: fmt.Sprint("Step ", i), URL: fmt.Sprint("https://nigari.test/", i)}
			for range 2 {
				check(t, s.forge.SetStatus(t.Context(), commit, want))
				equal(t, "the status", s.host.Status(t, commit, want.Name), want)
			}
		}
		cut := s.host.Status(t, commit, other.Name).Description
		if !strings.HasPrefix(cut, "é") || !utf8.ValidString(cut) || len(cut) >= len(other.Description) {
			t.Errorf("a long description became %q", cut)
		}
	}
	repository := strings.TrimSuffix(s.host.Config().URL, ".git")
	if url := s.forge.Info().CommitURL; !strings.HasPrefix(url, repository+"/") || !strings.HasSuffix(url, "/commit/") {
		t.Errorf("CommitURL is %s for %s", url, repository)
	}
}
