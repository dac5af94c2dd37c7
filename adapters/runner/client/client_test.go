package client_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/dev/limits"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// private is in every token, URL and body that must not be repeated.
const private = "s3cr3t"

var app = manifest.Key{Namespace: "shop", Name: "app"}

// reply is one answer of a scripted server. With no status it hangs up, after the body if there is one.
type reply struct {
	status  int
	body    string
	headers []string
}

func problem(status int, code string, headers ...string) reply {
	return reply{status, fmt.Sprintf(`{"code": %q, "detail": "no"}`, code), headers}
}

var fine = reply{status: http.StatusOK, body: "{}"}

// script gives its replies in turn, and the last again and again.
type script struct {
	replies  []reply
	mu       sync.Mutex
	requests []*http.Request
}

func (s *script) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	next := s.replies[min(len(s.requests), len(s.replies)-1)]
	s.requests = append(s.requests, r)
	s.mu.Unlock()
	w.Header().Set("Nigari-API-Version", "1")
	w.Header().Set("Connection", "close") // or net/http tries again by itself
	for i := 0; i < len(next.headers); i += 2 {
		w.Header().Set(next.headers[i], next.headers[i+1])
	}
	if next.status == 0 {
		if next.body != "" {
			fmt.Fprint(w, next.body)
			w.(http.Flusher).Flush()
		}
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(next.status)
	fmt.Fprint(w, next.body)
}

// connect returns a client whose every token is new, and a function that ends the server and returns its requests.
func connect(t *testing.T, o client.Options, replies ...reply) (*client.Client, func() []*http.Request) {
	s := &script{replies: replies}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	tokens := 0
	o.Token = auth.TokenFunc(func(context.Context) (string, error) {
		tokens++
		return fmt.Sprint(private, tokens), nil
	})
	c, err := client.New(server.URL+"/"+private+"/", o)
	if err != nil {
		t.Fatal(err)
	}
	return c, func() []*http.Request { server.Close(); return s.requests }
}

func TestAnUnsafeURLIsRefusedWithoutBeingRepeated(t *testing.T) {
	for url, allowed := range map[string]bool{
		"https://nigari.example/prefix": true, "http://127.0.0.1:8080": true, "http://[::1]": true, "http://localhost": true,
		"http://s3cr3t.example": false, "http://localhost.s3cr3t.example": false, "https://me:s3cr3t@nigari.example": false,
		"https://nigari.example?token=s3cr3t": false, "https://nigari.example#s3cr3t": false, "https://nigari.example?": false,
		"s3cr3t": false, "ftp://s3cr3t": false, "https://s3cr3t\x7f": false, "": false,
	} {
		if _, err := client.New(url, client.Options{}); (err == nil) != allowed || strings.Contains(fmt.Sprint(err), private) {
			t.Errorf("%q: %v", url, err)
		}
	}
}

func TestOnlyWhatIsSafeIsTriedAgain(t *testing.T) {
	t.Parallel()
	if !limits.Capped(t, "an answer to the client") {
		return
	}
	read := func(c *client.Client) error { _, err := c.Show(context.Background(), app); return err }
	change := func(c *client.Client) error { return c.Reject(context.Background(), app, "plan") }
	foreign := func(status int, headers ...string) reply {
		return reply{status, private, append(headers, "Nigari-API-Version", "")}
	}
	for _, tc := range []struct {
		name     string
		call     func(*client.Client) error
		replies  []reply
		requests int
		want     string // in the error
		atLeast  time.Duration
	}{
		{"a read, after each passing fault", read, []reply{{}, problem(429, "too_many_requests"), foreign(502), fine}, 4, "<nil>", 0},
		{"three times at most", read, []reply{problem(500, "internal")}, 4, "no", 0},
		{"when the server says", read, []reply{problem(503, "not_ready", "Retry-After", "2"), fine}, 2, "<nil>", 2 * time.Second},
		{"unless that is over a minute", read, []reply{problem(503, "not_ready", "Retry-After", "61"), fine}, 1, "no", 0},
		{"after half an answer", read, []reply{{body: `{"diff": "`}, fine}, 2, "<nil>", 0},
		{"not after a refusal", read, []reply{problem(403, "permission_denied"), fine}, 1, "no", 0},
		{"nor at another address", read, []reply{foreign(307, "Location", "/"+private), fine}, 1, "redirect is not followed", 0},
		{"nor with a stranger", read, []reply{foreign(200), fine}, 1, "(200 OK) is not from a nigari server", 0},
		{"nor another version", read, []reply{{200, "{}", []string{"Nigari-API-Version", "2"}}, fine}, 1, `version "2"`, 0},
		{"nor nonsense", read, []reply{{200, `{"plan": {"time": "` + private + `"}}`, nil}, fine}, 1, "not the JSON", 0},
		{"nor too much", read, []reply{{200, "{}" + strings.Repeat(" ", 32<<20), nil}, fine}, 1, "32 MiB", 0},
		{"a change, not after a lost answer", change, []reply{{}, fine}, 1, "cannot reach the server", 0},
		{"nor a 5xx", change, []reply{problem(503, "not_ready"), fine}, 1, "no", 0},
		{"nor a 429", change, []reply{problem(429, "too_many_requests"), fine}, 1, "no", 0},
		{"but while it is busy", change, []reply{problem(409, "workspace_busy"), problem(409, "workspace_busy"), fine}, 3, "<nil>", 0},
		{"within its time", change, []reply{problem(409, "workspace_busy", "Retry-After", "7200"), fine}, 1, "no", 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			c, requests := connect(t, client.Options{BusyTimeout: time.Hour}, tc.replies...)
			start := time.Now()
			if err := fmt.Sprint(tc.call(c)); !strings.Contains(err, tc.want) || strings.Contains(err, private) || time.Since(start) < tc.atLeast {
				t.Errorf("after %v: %s", time.Since(start), err)
			}
			got := requests()
			if len(got) != tc.requests {
				t.Errorf("%d requests, want %d", len(got), tc.requests)
			}
			for i, r := range got {
				if r.Header.Get("Authorization") != fmt.Sprint("Bearer ", private, i+1) || r.Header.Get("Nigari-API-Version") != "1" || !strings.HasPrefix(r.URL.Path, "/"+private+"/api/v1/") {
					t.Errorf("request %d: %s %v", i, r.URL, r.Header)
				}
			}
		})
	}
}

func TestALogResumesWhereItBroke(t *testing.T) {
	t.Parallel()
	c, requests := connect(t, client.Options{PollInterval: time.Millisecond}, reply{0, "one\n", []string{"Nigari-Run", "r1"}}, reply{200, "two\n", nil})
	var out bytes.Buffer
	err := c.Log(t.Context(), app, "", &out, true)
	if got := requests(); err != nil || out.String() != "one\ntwo\n" || !strings.HasSuffix(got[1].URL.String(), "/runs/r1/logs?follow=true&offset=4") {
		t.Errorf("%q from %v: %v", &out, got[len(got)-1].URL, err)
	}
}

func TestADeprecationIsLoggedOnce(t *testing.T) {
	var logged bytes.Buffer
	c, _ := connect(t, client.Options{Logger: slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))},
		reply{200, `{"diff": "` + private + `"}`, []string{"Deprecation", "@1800000000", "Sunset", "Fri, 01 Jan 2038 00:00:00 GMT"}})
	for range 2 {
		if _, err := c.Show(t.Context(), app); err != nil {
			t.Fatal(err)
		}
	}
	if text := logged.String(); strings.Count(text, "@1800000000") != 1 || !strings.Contains(text, "2038") || strings.Contains(text, private) {
		t.Errorf("logged: %s", text)
	}
}

func TestACertificateIsTrustedOnlyThroughTheCAFile(t *testing.T) {
	server := httptest.NewUnstartedServer(&script{replies: []reply{fine}})
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{"": "certificate", ca: "<nil>", "client_test.go": "no PEM certificate"} {
		c, err := client.New(server.URL, client.Options{CAFile: file})
		if err == nil {
			_, err = c.Whoami(t.Context())
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with %q: %v", file, err)
		}
	}
}

func TestNullsInAnAnswerAreLeftOut(t *testing.T) {
	c, _ := connect(t, client.Options{}, reply{200, `{"items": [null, {}]}`, nil}, reply{422, `{"code": "invalid_manifest", "faults": [null, {"message": "m"}]}`, nil})
	if items, err := c.Workspaces().List(t.Context(), "", manifest.Selector{}); err != nil || len(items) != 1 || slices.Contains(items, nil) {
		t.Errorf("%v, %v", items, err)
	}
	if faults, _ := errors.AsType[manifest.Errors](c.Resume(t.Context(), app)); faults.Error() != "m" {
		t.Errorf("faults: %v", faults)
	}
}

func TestItLinksNoServerAndNoCloud(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	heavy := regexp.MustCompile(`(?m)^.*(nigari/(tofu/(run|module|install)|oci|state/.+|tofu/server(/internal.*)?|tofu/schedule.*)|gocloud.*|aws-sdk.*|prometheus.*|cobra)$`)
	if found := heavy.FindAll(linked, 5); found != nil {
		t.Errorf("linked: %s", found)
	}
}
