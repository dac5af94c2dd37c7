package forgetest

import (
	"slices"
	"testing"

	"github.com/nigari-dev/nigari/tofu/gitops/forge"
)

func (s suite) approvals(t *testing.T) {
	number, _ := s.propose(t, "bob", "approved")
	expect := func(when string, want ...string) {
		t.Helper()
		equal(t, "Approvers "+when, s.people(t, s.get(t, number)).Approvers, want)
	}
	expect("at first")
	s.host.Approve(t, "ann", number)
	s.host.Approve(t, "cy", number)
	expect("after two approvals", "ann", "cy")

	earlier := s.get(t, number)
	s.host.Push(t, "bob", "approved")
	expect("after a push")
	s.host.Approve(t, "cy", number)
	expect("after a new approval", "cy")
	if people, _ := s.forge.People(t.Context(), earlier); slices.Contains(people.Approvers, "cy") {
		t.Error("an approval of the new head counts for the old one")
	}

	for range overAPage / 2 {
		s.host.Approve(t, "ann", number)
		s.host.Withdraw(t, "ann", number)
	}
	expect("after an approval was taken back", "cy")
	s.host.Approve(t, "ann", number)
	s.host.Comment(t, "ann", number, "One more thing.")
	expect("after it was given again", "ann", "cy")

	s.host.Rewrite(t, "bob", "approved")
	expect("after a force push")
}

func (s suite) authors(t *testing.T) {
	// Whichever end the forge lists from, one author is on the second page.
	s.host.Push(t, "cy", "shared")
	for range overAPage - 2 {
		s.host.Push(t, "bob", "shared")
	}
	s.host.Push(t, "ann", "shared")
	number := s.host.Open(t, "bob", "shared", "main")
	before := s.get(t, number)
	equal(t, "People", s.people(t, before), forge.People{Authors: []string{"ann", "bob", "cy"}})

	s.host.Rewrite(t, "cy", "shared")
	equal(t, "Authors after a force push", s.people(t, s.get(t, number)).Authors, []string{"bob", "cy"})
	if people, err := s.forge.People(t.Context(), before); err == nil {
		equal(t, "Authors of the head that was force-pushed away", people.Authors, []string{"ann", "bob", "cy"})
	}
}

func (s suite) writers(t *testing.T) {
	for user, want := range map[string]bool{"ann": true, "bob": true, "eve": false, "nobody": false, "": false, "eve/../bob": false} {
		got, err := s.forge.CanWrite(t.Context(), user)
		check(t, err)
		equal(t, "CanWrite of "+user, got, want)
	}
}
