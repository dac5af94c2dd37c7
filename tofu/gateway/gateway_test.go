package gateway_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gateway"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// byCookie takes a cookie's word for who calls.
type byCookie struct{}

func (byCookie) Authenticate(r *http.Request) (auth.Principal, error) {
	cookie, err := r.Cookie("user")
	if err != nil {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	return auth.Grant{Role: auth.Operator, Namespaces: []string{"shop"}}.Principal(auth.Identity{Kind: auth.User, Name: cookie.Value}), nil
}

func TestItMountsBelowTheRootBehindAnEmbeddersAuthenticator(t *testing.T) {
	ctx, file := t.Context(), filepath.Join(t.TempDir(), "random.yaml")
	must(0, os.WriteFile(file, []byte("provider: {name: random, binary_path: "+testenv.ProviderPath(t, "random")+"}\napi: {base_path: '/v1/{namespace}'}\nresources: {random_pet: {}}"), 0o600))
	g := must(gateway.New(ctx, gateway.Options{Sources: gateway.Sources{Files: []string{file}}}))
	defer g.Close(ctx)
	store := must(state.Open(ctx, state.NewMemory(), state.Options{Create: true}))
	if _, err := g.Handler(gateway.Access{Store: store}); err == nil {
		t.Fatal("a gateway with no authenticator serves")
	}
	mux := http.NewServeMux()
	mux.Handle("/tools/", http.StripPrefix("/tools", must(g.Handler(gateway.Access{Store: store, Authenticator: byCookie{}}))))

	const pets = "/tools/v1/shop/pet"
	for _, c := range []struct {
		request, user, site string
		status              int
		want                string
	}{
		{"POST " + pets, "", "", 401, "unauthenticated"},
		{"POST " + pets, "ann", "cross-site", 403, "cross_origin"},
		{"POST " + pets, "ann", "same-origin", 201, pets + "/"},
		{"GET /tools/", "", "", 302, "/tools/-/docs"},
		{"GET /tools/-/docs", "", "", 200, `src="docs/page.js"`},
		{"GET /tools/-/openapi", "", "", 200, "/tools/-/openapi/random/v1.json"},
		{"GET /tools/-/openapi/random/v1.json", "", "", 200, `"servers":[{"url":"/tools"}]`},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		r, w := httptest.NewRequestWithContext(ctx, method, path, strings.NewReader("{}")), httptest.NewRecorder()
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Sec-Fetch-Site", c.site)
		if c.user != "" {
			r.Header.Set("Cookie", "user="+c.user)
		}
		mux.ServeHTTP(w, r)
		if answer := w.Header().Get("Location") + string(must(io.ReadAll(w.Body))); w.Code != c.status || !strings.Contains(answer, c.want) {
			t.Errorf("%+v: got %d %.300s", c, w.Code, answer)
		}
	}
	if entries := must(access.NewAudit(store, access.Options{}).List(ctx, access.Query{})).Entries; len(entries) == 0 || entries[0].Who != "user:ann" {
		t.Errorf("the audit log has %+v", entries)
	}
}
