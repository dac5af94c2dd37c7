package sso_test

import (
	"errors"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/test/testidp"
	"github.com/nigari-dev/nigari/state"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// site is a server's share of single sign-on, with its provider and a clock for both.
type site struct {
	*testing.T
	*sso.People
	provider      *testidp.Provider
	config        sso.Config
	store         *state.Store
	tokens        *access.Tokens
	authenticator *access.Authenticator
	passed        atomic.Int64
}

func start(t *testing.T, adjust ...func(*sso.Config)) *site {
	t.Parallel()
	s := &site{T: t, store: must(state.Open(t.Context(), state.NewMemory(), state.Options{Create: true}))}
	s.provider = testidp.Start(s.now)
	t.Cleanup(s.provider.Close)
	s.config = sso.Config{Issuer: s.provider.URL, ClientID: testidp.ClientID, Contact: "the platform team", Rules: []sso.Rule{
		{Group: "developers", Role: auth.Operator, Namespaces: []string{"dev"}},
		{Group: "release", Role: auth.Approver, Namespaces: []string{"prod"}},
		{Group: "dev-admins", Role: auth.Admin, Namespaces: []string{"dev"}},
		{Group: "admins", Role: auth.Admin, Namespaces: []string{"*"}},
		{Claims: map[string]string{"email": "*@auditors.example"}, Role: auth.Viewer, Namespaces: []string{"*"}},
	}}
	for _, change := range adjust {
		change(&s.config)
	}
	s.People, s.tokens = s.replica(), access.NewTokens(s.store, access.Options{Now: s.now})
	s.authenticator = must(access.NewAuthenticator(s.tokens, access.AuthenticatorOptions{People: s.People}))
	return s
}

func (s *site) replica() *sso.People {
	return must(sso.New(s.store, s.config, sso.Options{PublicURL: "https://nigari.example/", ClientSecret: testidp.ClientSecret, Now: s.now}))
}

func (s *site) now() time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.passed.Load()))
}

func (s *site) pass(d time.Duration) { s.passed.Add(int64(d)) }

func (s *site) setGroups(subject string, groups ...string) {
	s.provider.SetUser(subject, testidp.Claims{"preferred_username": subject, "groups": groups})
}

// visit takes a browser to the provider, and returns what it brings back.
func (s *site) visit(subject string, r sso.Request) (ticket string, query url.Values) {
	s.Helper()
	address, ticket, err := s.Begin(s.Context(), r)
	if err != nil {
		s.Fatal(err)
	}
	return ticket, s.provider.Authorize(address, subject).Query()
}

func (s *site) try(subject string, r sso.Request) (sso.Outcome, error) {
	ticket, query := s.visit(subject, r)
	return s.Finish(s.Context(), ticket, query)
}

func (s *site) signIn(subject string, groups ...string) sso.Outcome {
	s.setGroups(subject, groups...)
	return must(s.try(subject, sso.Request{}))
}

func (s *site) holder(token string) (auth.Principal, error) {
	return s.authenticator.AuthenticateToken(s.Context(), token)
}

func (s *site) issue(issuer auth.Principal, r access.Request) (secret string, err error) {
	_, secret, err = s.tokens.Issue(s.Context(), issuer, r)
	return secret, err
}

func (s *site) refused(err error, text string) {
	s.Helper()
	if !errors.Is(err, auth.ErrUnauthenticated) || !strings.Contains(err.Error(), text) {
		s.Errorf("got %v, want a refusal with %q", err, text)
	}
}

func (s *site) lacks(err error, lack auth.Lack) {
	s.Helper()
	if denied, ok := errors.AsType[*auth.DeniedError](err); !ok || denied.Lacks != lack {
		s.Errorf("got %v, want %s", err, lack)
	}
}
