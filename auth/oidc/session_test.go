package oidc_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/state"
)

func TestAJobsTokenIsFoundInItsEnvironment(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("filed\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, getenv := range map[string]func(string) string{
		"direct":              environment("NIGARI_ID_TOKEN", "direct", "NIGARI_ID_TOKEN_FILE", file),
		"filed":               environment("NIGARI_ID_TOKEN_FILE", file),
		"no token":            environment(),
		"status 403":          ci.github("/mint?hush"),
		"status 302":          ci.github("/moved"),
		"is not an https URL": environment("ACTIONS_ID_TOKEN_REQUEST_URL", "ftp://127.0.0.1/hush", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "hush"),
	} {
		got, err := oidc.JobSource(getenv, audience, nil).Token(t.Context())
		if err != nil {
			got = err.Error()
		}
		if !strings.HasSuffix(got, want) || strings.Contains(got, "hush") || errors.Is(err, auth.ErrNoToken) != (want == "no token") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestASessionIsRenewedBeforeItEnds(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	ctx := t.Context()
	server := ci.trust(state.NewMemory())
	source := oidc.SessionSource(oidc.JobSource(ci.github("/mint?api-version=2"), audience, nil), exchangeWith(server), oidc.SessionOptions{Now: ci.now})
	first := must(source.Token(ctx))
	if ci.wait(10 * time.Minute); must(source.Token(ctx)) != first {
		t.Error("renewed early")
	}
	ci.wait(4 * time.Minute)
	if ci.down.Store(true); must(source.Token(ctx)) != first {
		t.Error("a live session was dropped")
	}
	ci.down.Store(false)
	second := must(source.Token(ctx))
	ci.wait(5 * time.Minute)
	if _, err := server.AuthenticateToken(ctx, second); err != nil {
		t.Error(err)
	}
}

func TestAJobWithOneIDTokenRunsManyCommands(t *testing.T) {
	ci := newIssuer()
	defer ci.Close()
	server := ci.trust(state.NewMemory())
	dir := filepath.Join(t.TempDir(), "sessions")
	id := ci.sign(nil)
	command := func(id, name string) auth.TokenSource {
		return oidc.SessionSource(auth.StaticToken(id), exchangeWith(server), oidc.SessionOptions{Dir: dir, Server: name, Now: ci.now})
	}
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			token, err := command(id, "a").Token(t.Context())
			if err == nil {
				_, err = server.AuthenticateToken(t.Context(), token)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	files := must(filepath.Glob(filepath.Join(dir, "*.session")))
	if len(files) != 1 || runtime.GOOS != "windows" && must(os.Stat(files[0])).Mode().Perm() != 0o600 {
		t.Fatalf("want one private file: %v", files)
	}

	long := command(id, "a")
	session := must(long.Token(t.Context()))
	if _, err := command(id, "b").Token(t.Context()); err == nil {
		t.Error("a session was offered to another server")
	}
	old := time.Now().Add(-25 * time.Hour)
	if err := os.Chtimes(files[0], old, old); err != nil {
		t.Fatal(err)
	}
	if must(command(ci.sign(nil), "a").Token(t.Context())) == session {
		t.Error("another job got this one's session")
	}
	if _, err := os.Stat(files[0]); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("an old session's file: %v", err)
	}
	ci.wait(15 * time.Minute)
	if _, err := long.Token(t.Context()); err == nil || !strings.Contains(err.Error(), "used up") {
		t.Errorf("after the session: %v", err)
	}
}
