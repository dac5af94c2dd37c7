package server_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server"
)

const secretRoute = "PUT /api/v1/namespaces/shop/secrets/s"

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "a body's JSON") {
		return
	}
	s := start(t, setup{})
	good := `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"k": "` + hiddenValue + `"}}`
	for _, tc := range []struct {
		name, line, body string
		headers          []string
		want             client.Code
	}{
		{"a misspelt parameter", secretRoute + "?dryrun=true", good, nil, "invalid_request"},
		{"a flag that is none", secretRoute + "?dryRun=yes", good, nil, "invalid_request"},
		{"an empty precondition", secretRoute, good, []string{"If-Match", ""}, "invalid_request"},
		{"another version", secretRoute, good, []string{"Nigari-API-Version", "2"}, "unsupported_version"},
		{"YAML", secretRoute, "kind: Secret", []string{"Content-Type", "application/yaml"}, "unsupported_media_type"},
		{"YAML as JSON", secretRoute, "kind: Secret", nil, client.CodeInvalidManifest},
		{"another name", secretRoute + "2", good, nil, "invalid_request"},
		{"another namespace", secretRoute, strings.Replace(good, `"name"`, `"namespace": "rival", "name"`, 1), nil, "invalid_request"},
		{"another kind", "PUT /api/v1/namespaces/shop/providers/s", good, nil, "invalid_request"},
		{"a value that is no base64", secretRoute, strings.Replace(good, "stringData", "data", 1), nil, client.CodeInvalidManifest},
		{"and in a bundle", "POST /api/v1/apply", `{"bundle": {"secrets": [` + strings.Replace(good, "stringData", "data", 1) + `]}}`, nil, "invalid_request"},
		{"a misspelt field in a bundle", "POST /api/v1/apply", `{"bundle": {"workspaces": [{"spec": {"deletionProtecton": true}}]}}`, nil, "invalid_request"},
		{"a null object", "POST /api/v1/apply", `{"bundle": {"secrets": [null]}}`, nil, "invalid_request"},
		{"no bundle", "POST /api/v1/plan", `{}`, nil, "invalid_request"},
		{"two bodies", "POST /api/v1/tokens", `{"name": "a", "role": "viewer"} {}`, nil, "invalid_request"},
		{"depth", "POST /api/v1/apply", strings.Repeat("[", 10_000), nil, "invalid_request"},
		{"size", secretRoute, good + strings.Repeat(" ", 2<<20), nil, "too_large"},
		{"a crowd", "POST /api/v1/apply", "[" + strings.Repeat("0,", 1_000_001) + "0]", nil, "too_large"},
		{"a path in a name", "GET /api/v1/namespaces/shop/secrets/..%2Frival%2Fs", "", nil, "invalid_request"},
		{"and in a body", "POST /api/v1/delete", `{"refs": [{"kind": "Secret", "key": {"namespace": "shop", "name": "../rival/s"}}]}`, nil, "invalid_request"},
		{"a page too long", "GET /api/v1/secrets?limit=1001", "", nil, "invalid_request"},
		{"a made-up cursor", "GET /api/v1/secrets?after=x", "", nil, "invalid_request"},
		{"a method", "PATCH /api/v1/namespaces/shop/secrets/s", good, nil, "method_not_allowed"},
		{"a route", "GET /api/v1/secret", "", nil, "no_such_route"},
	} {
		if a := s.raw(adminToken, tc.line, tc.body, tc.headers...); a.Code != tc.want || a.status/100 != 4 || strings.Contains(a.body, hiddenValue) {
			t.Errorf("%s: %d %s", tc.name, a.status, a.body)
		}
	}
	if stored := must(s.admin.Secrets().List(t.Context(), "", manifest.Selector{})); len(stored) > 0 {
		t.Errorf("stored: %v", stored)
	}
	if a := s.raw(adminToken, secretRoute, good); a.status != http.StatusCreated {
		t.Errorf("the good one: %d %s", a.status, a.body)
	}
}

func FuzzBodies(f *testing.F) {
	routes := []string{secretRoute + "?dryRun=true", "POST /api/v1/apply?dryRun=true", "POST /api/v1/delete?dryRun=true"}
	f.Add(uint8(0), `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"k": "\"["}}`)
	f.Add(uint8(1), `{"bundle": {"workspaces": [{"metadata": {"namespace": "a", "name": "b"}, "spec": {"module": {"source": "oci://r/m"}, "varsFrom": [{}]}}]}, "faults": [null]}`)
	f.Add(uint8(2), `{"refs": [{"kind": "Namespace", "key": {"name": "a"}}]}`)
	f.Fuzz(func(t *testing.T, route uint8, body string) {
		if a := start(t, setup{}).raw(adminToken, routes[int(route)%len(routes)], body); a.status >= 500 {
			t.Errorf("%d %s", a.status, a.body)
		}
	})
}

func TestOneCallersFloodDoesNotBarAnother(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "one identity's requests", "refusals") {
		return
	}
	s := start(t, setup{bare: true, limits: server.Limits{Rate: 1}})
	for _, token := range []string{s.token("eager", auth.Grant{Role: auth.Viewer}), "made-up"} {
		a := answer{}
		for tries := 0; a.status != http.StatusTooManyRequests && tries < 2000; tries++ {
			a = s.raw(token, "GET /api/v1/whoami", "")
		}
		if a.Code != "too_many_requests" || a.header.Get("Retry-After") == "" {
			t.Errorf("%d %s", a.status, a.body)
		}
		if a := s.raw(adminToken, "GET /api/v1/whoami", ""); a.status != http.StatusOK {
			t.Errorf("another caller: %d", a.status)
		}
	}
}

// dial sends the start of a request, and returns the connection.
func (s *site) dial(text string) net.Conn {
	conn := must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))
	s.Cleanup(func() { conn.Close() })
	s.check(conn.SetDeadline(time.Now().Add(patience)))
	must(io.WriteString(conn, text))
	return conn
}

func (s *site) statusOn(conn net.Conn) int {
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		s.Fatal(err)
	}
	response.Body.Close()
	return response.StatusCode
}

func header(token string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: nigari\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n", secretRoute, token, length)
}

func TestABodyIsRefusedUnread(t *testing.T) {
	t.Parallel()
	s := start(t, setup{bare: true, limits: server.Limits{Patience: time.Hour}})
	for token, want := range map[string]int{"made-up": 401, s.token("v", auth.Grant{Role: auth.Viewer}): 403, adminToken: 413} {
		if got := s.statusOn(s.dial(header(token, 1<<30))); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestEachBodyHasItsSize(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "the body of `apply` or `plan`", "the body of one manifest", "any other body", "a pushed state, or a snapshot") {
		return
	}
	s := start(t, setup{bare: true})
	for line, size := range map[string]int{"POST /api/v1/apply": 16 << 20, "POST /api/v1/plan": 16 << 20, secretRoute: 2 << 20, "POST /api/v1/tokens": 1 << 20} {
		if a := s.raw(adminToken, line, "{}"+strings.Repeat(" ", size-2)); a.Code == "too_large" || a.status >= 500 {
			t.Errorf("%s, at its limit: %d %s", line, a.status, a.body)
		}
		if got := s.statusOn(s.dial(strings.Replace(header(adminToken, size+1), secretRoute, line, 1))); got != 413 {
			t.Errorf("%s, past it: %d", line, got)
		}
	}
	for _, line := range []string{"POST /api/v1/namespaces/shop/workspaces/a/state/versions", "PUT /api/v1/namespaces/shop/snapshots/sha256:" + strings.Repeat("0", 64)} {
		if got := s.statusOn(s.dial(strings.Replace(header(adminToken, 256<<20+1), secretRoute, line, 1))); got != 413 {
			t.Errorf("%s: %d", line, got)
		}
	}
}

func TestOpenRequestsPastTheLimitAreRefused(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "one identity's requests") {
		return
	}
	s := start(t, setup{bare: true, limits: server.Limits{Patience: time.Hour}})
	for range 256 {
		s.dial(header(adminToken, 100))
	}
	s.eventually("all are open", func() bool {
		s.dial(header(adminToken, 100)) // in place of one that the probe kept out
		return strings.Contains(s.raw(adminToken, "GET /api/v1/whoami", "").body, "256 requests open")
	})
}

func TestSlowClientsAreCutOff(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "a slow client") {
		return
	}
	s := start(t, setup{bare: true, limits: server.Limits{Patience: time.Second}})
	silent, halfHeader, unheard := s.dial(""), s.dial("GET /healthz HTT"), s.dial(header("made-up", 100))
	dripping := s.dial(header(adminToken, 1<<20))
	go func() {
		for range 2400 {
			if _, err := io.WriteString(dripping, " "); err != nil {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}()
	for _, conn := range []net.Conn{silent, halfHeader, unheard, dripping} {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("a connection was left open")
		}
	}
}

func TestConnectionsPastTheLimitAreToldSo(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "connections") {
		return
	}
	s := start(t, setup{bare: true, limits: server.Limits{Connections: 2, Patience: time.Hour}})
	const probe = "GET /healthz HTTP/1.1\r\nHost: nigari\r\n\r\n"
	first := s.dial(probe)
	if a, b, c := s.statusOn(first), s.statusOn(s.dial(probe)), s.statusOn(s.dial(probe)); a != 200 || b != 200 || c != 429 {
		t.Errorf("got %d, %d and %d", a, b, c)
	}
	first.Close()
	s.eventually("there is room again", func() bool { return s.statusOn(s.dial(probe)) == 200 })
}
