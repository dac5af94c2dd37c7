package console_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server"
	engine "github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// annUntilSignedOut takes every request for Ann's.
type annUntilSignedOut struct{ signedOut atomic.Bool }

func (a *annUntilSignedOut) Authenticate(*http.Request) (auth.Principal, error) {
	if a.signedOut.Load() {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	return auth.Grant{Role: auth.Viewer, Namespaces: []string{"default"}}.Principal(auth.Identity{Kind: auth.User, Name: "ann"}), nil
}

func TestBehindAnEmbeddersAuthenticatorItAsksForNoToken(t *testing.T) {
	e, users := workspacetest.New(t, &workspacetest.Tofu{}), &annUntilSignedOut{}
	set, err := manifest.Parse("a.yaml", []byte(workspace("name: orders", "module: {source: 'oci://registry.test/m'}")), manifest.Options{})
	if err == nil {
		_, err = e.Apply(t.Context(), &engine.Bundle{Set: set}, engine.ApplyOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	handler, err := server.New(server.Options{Engine: e.Engine, Authenticator: users})
	if err != nil {
		t.Fatal(err)
	}
	site := httptest.NewServer(http.StripPrefix("/infra", handler))
	t.Cleanup(site.Close)

	b := openBrowser(t, site.URL+"/infra/", http.StatusUnauthorized)
	b.see(".who", "user:ann")
	b.see(".fleet a", "orders")
	if buttons := b.texts("[aria-label='Sign out']"); len(buttons) > 0 {
		t.Error("it offers to sign out")
	}
	users.signedOut.Store(true)
	b.see("main", "The console cannot start")
}
