package access_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
)

var errDown = errors.New("the storage is down")

// backend counts requests, and can fail or hold them.
type backend struct {
	state.Backend
	opens, lists, creates atomic.Int64
	down                  atomic.Bool
	gate                  chan struct{} // if set, a write waits for it
}

func newBackend() *backend { return &backend{Backend: state.NewMemory()} }

func (b *backend) requests() int64 { return b.opens.Load() + b.lists.Load() + b.creates.Load() }

func (b *backend) Create(ctx context.Context, name string, content io.Reader) error {
	if b.creates.Add(1); b.gate != nil {
		<-b.gate
	}
	if b.down.Load() {
		return errDown
	}
	return b.Backend.Create(ctx, name, content)
}

func (b *backend) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	if b.opens.Add(1); b.down.Load() {
		return nil, state.Object{}, errDown
	}
	return b.Backend.Open(ctx, name)
}

func (b *backend) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	if b.lists.Add(1); b.down.Load() {
		return nil, errDown
	}
	return b.Backend.List(ctx, prefix, after, limit)
}

// contains reports whether text is in any object's name or content.
func (b *backend) contains(t testing.TB, text string) bool {
	for _, o := range must(b.List(t.Context(), "", "", 0)) {
		r, _, err := b.Open(t.Context(), o.Name)
		if err != nil {
			t.Fatal(err)
		}
		content := must(io.ReadAll(r))
		r.Close()
		if strings.Contains(o.Name+string(content), text) {
			return true
		}
	}
	return false
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, b state.Backend) *state.Store {
	return must(state.Open(t.Context(), b, state.Options{Create: true}))
}

// server is one process on a store.
type server struct {
	t testing.TB
	*access.Tokens
	*access.Authenticator
}

func start(t testing.TB, b state.Backend, o access.AuthenticatorOptions) server {
	tokens := access.NewTokens(open(t, b), access.Options{})
	return server{t, tokens, must(access.NewAuthenticator(tokens, o))}
}

func plain(t testing.TB, b state.Backend) server { return start(t, b, access.AuthenticatorOptions{}) }

func root() auth.Principal { return auth.Root("root") }

func (s server) issue(by auth.Principal, name string, role auth.Role, namespaces ...string) (auth.Principal, string) {
	s.t.Helper()
	_, secret, err := s.Issue(s.t.Context(), by, access.Request{Name: name, Grant: auth.Grant{Role: role, Namespaces: namespaces}})
	if err != nil {
		s.t.Fatal(err)
	}
	return s.admits(secret), secret
}

func (s server) revoke(by auth.Principal, name string) {
	s.t.Helper()
	if err := s.Revoke(s.t.Context(), by, name); err != nil {
		s.t.Fatal(err)
	}
}

func (s server) admits(secret string) auth.Principal {
	s.t.Helper()
	who, err := s.AuthenticateToken(s.t.Context(), secret)
	if err != nil {
		s.t.Fatal(err)
	}
	return who
}

func (s server) refuses(secret, why string) {
	s.t.Helper()
	_, err := s.AuthenticateToken(s.t.Context(), secret)
	if !errors.Is(err, auth.ErrUnauthenticated) || !strings.Contains(err.Error(), why) || secret != "" && strings.Contains(err.Error(), secret) {
		s.t.Fatalf("got %v, want a refusal with %q", err, why)
	}
}
