package sso_test

import (
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/internal/test/testidp"
)

func TestOneSessionTooManyEndsTheOldest(t *testing.T) {
	if !limits.Capped(t, "a person's sessions") {
		return
	}
	s := start(t)
	var secrets []string
	for range 32 {
		secrets = append(secrets, s.signIn("alice", "developers").Secret)
		s.pass(time.Second)
	}
	must(s.holder(secrets[0]))
	s.signIn("alice", "developers")
	s.refused(errOf(s.holder(secrets[0])), "session has ended")
	must(s.holder(secrets[1]))
}

func TestAnAnswerThatIsTooLargeSignsNobodyIn(t *testing.T) {
	if !limits.Capped(t, "an answer of the sign-in provider") {
		return
	}
	s := start(t)
	s.setGroups("alice", "developers")
	padded := func(size int) error { // in the ID token, which base64 makes a third larger
		s.provider.Behave(testidp.Behaviour{Override: testidp.Claims{"padding": strings.Repeat("a", size)}})
		return errOf(s.try("alice", sso.Request{}))
	}
	if err := padded(750 << 10); err != nil {
		t.Errorf("one below the limit: %.300v", err)
	}
	if padded(780<<10) == nil {
		t.Error("one past the limit was taken")
	}
}
