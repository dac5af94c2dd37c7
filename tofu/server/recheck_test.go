package server_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// clock is the real time, which a test can put forward.
type clock struct{ ahead atomic.Int64 }

func (c *clock) now() time.Time          { return time.Now().Add(time.Duration(c.ahead.Load())) }
func (c *clock) advance(d time.Duration) { c.ahead.Add(int64(d)) }

// open returns the body of an answer that has begun. Headers are names and values.
func (s *site) open(line, body string, headers ...string) io.Reader {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	s.Cleanup(cancel)
	method, path, _ := strings.Cut(line, " ")
	r := must(http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body)))
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultClient.Do(r)
	if err != nil {
		s.Fatalf("%s: %v", line, err)
	}
	s.Cleanup(func() { answer.Body.Close() })
	if answer.StatusCode != http.StatusOK {
		s.Fatalf("%s: %s", line, must(io.ReadAll(answer.Body)))
	}
	return answer.Body
}

// openStreams begins a command, a plan and a log, none of which ends by itself.
func (s *site) openStreams(headers ...string) (exec, plan, log io.Reader) {
	s.Helper()
	s.do(s.admin, applying(ws("shop/app", "")))
	s.Cleanup(s.tofu.block(key("shop/slow")))
	must(s.admin.Submit(s.Context(), applying(ws("shop/slow", ""))))
	s.eventually("slow runs", func() bool { return must(s.engine.Get(s.Context(), key("shop/slow"))).Status.Lock != nil })

	const shop = "/api/v1/namespaces/shop/workspaces/"
	endless := `{"bundle": ` + string(must(json.Marshal(bundle(ws("shop/new", "vars: {in: hang}"))))) + "}"
	return s.open("POST "+shop+"app/exec", `{"args": ["cat"], "stdin": true}`, headers...),
		s.open("POST /api/v1/plan", endless, headers...),
		s.open("GET "+shop+"slow/runs/latest/logs?follow=true", "", headers...)
}

// endsRefused reads a stream of JSON lines up to its last, which must be a refusal.
func (s *site) endsRefused(name string, stream io.Reader, why string) {
	s.Helper()
	var line struct {
		Done    bool
		Problem client.Problem
	}
	for lines := json.NewDecoder(stream); !line.Done; {
		if err := lines.Decode(&line); err != nil {
			s.Fatalf("%s: %v", name, err)
		}
	}
	if line.Problem.Code != client.CodeUnauthenticated || !strings.Contains(line.Problem.Detail, why) {
		s.Errorf("%s ends with %+v", name, line.Problem)
	}
}

func (s *site) isCutOff(log io.Reader) {
	s.Helper()
	if _, err := io.ReadAll(log); !errors.Is(err, io.ErrUnexpectedEOF) {
		s.Errorf("the log ends with %v", err)
	}
}

func (s *site) commandRuns() bool {
	return must(s.engine.Get(s.Context(), key("shop/app"))).Status.Lock != nil
}

func TestOpenStreamsEndWithTheirToken(t *testing.T) {
	t.Parallel()
	revokeIssuerElsewhere := func(s *site, _ *clock) {
		elsewhere := access.NewTokens(must(state.Open(s.Context(), s.backend, state.Options{})), access.Options{})
		s.check(elsewhere.Revoke(s.Context(), auth.Root("root"), "alice"))
	}
	for name, c := range map[string]struct {
		cookie bool
		end    func(*site, *clock)
		why    string
	}{
		"another replica revokes its issuer": {false, revokeIssuerElsewhere, "revoked"},
		"it expires":                         {false, func(_ *site, c *clock) { c.advance(access.DefaultLifetime) }, "expired"},
		"a browser's is revoked":             {true, revokeIssuerElsewhere, "revoked"},
		"a browser's session ends":           {true, func(_ *site, c *clock) { c.advance(13 * time.Hour) }, "expired"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var tokens clock
			s := start(t, setup{bare: true, now: tokens.now})
			grant := auth.Grant{Role: auth.Admin, Namespaces: []string{"shop"}, Elevated: true}
			_, token, err := s.client(s.token("alice", grant)).IssueToken(t.Context(), access.Request{Name: "bot", Grant: grant})
			s.check(err)
			headers := []string{"Authorization", "Bearer " + token}
			if c.cookie {
				var who struct{ CSRFToken string }
				signedIn := s.raw(token, "POST /api/v1/session", "")
				s.check(json.Unmarshal([]byte(signedIn.body), &who))
				cookie, _, _ := strings.Cut(signedIn.header.Get("Set-Cookie"), ";")
				headers = []string{"Cookie", cookie, "Nigari-CSRF-Token", who.CSRFToken}
			}
			exec, plan, log := s.openStreams(headers...)

			c.end(s, &tokens)
			s.endsRefused("exec", exec, c.why)
			s.endsRefused("plan", plan, c.why)
			s.isCutOff(log)
			s.eventually("the command has stopped", func() bool { return !s.commandRuns() })
		})
	}
}

// A job's client takes a log up again with its next session, which it cannot do for the others.
func TestAJobsPlanAndCommandOutlastItsSessionForAWhile(t *testing.T) {
	t.Parallel()
	var tokens clock
	s := start(t, setup{bare: true, now: tokens.now})
	var session auth.Session
	s.check(json.Unmarshal([]byte(s.raw(operatorsIDToken, "POST /api/v1/oidc/session", "").body), &session))
	exec, plan, log := s.openStreams("Authorization", "Bearer "+session.Token)

	tokens.advance(time.Hour)
	s.isCutOff(log)
	tokens.advance(6 * time.Hour)
	end := "expired at " + session.Expires.Add(6*time.Hour).UTC().Format(time.RFC3339)
	s.endsRefused("exec", exec, end)
	s.endsRefused("plan", plan, end)
}

func TestAnUploadThatOutlastsItsTokenStoresNothing(t *testing.T) {
	t.Parallel()
	s := start(t, setup{bare: true})
	token := s.token("bob", auth.Grant{Role: auth.Operator, Namespaces: []string{"shop"}})
	body, sender := io.Pipe()
	r := must(http.NewRequestWithContext(t.Context(), http.MethodPost, s.url+"/api/v1/apply", body))
	// The client sends no body until the server, which has then admitted the request, asks for it.
	r.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Expect": {"100-continue"}}
	go func() {
		defer sender.Close()
		_, err := io.WriteString(sender, `{"bundle": `+string(must(json.Marshal(bundle(ws("shop/app", "")))))+"}")
		s.check(errors.Join(err, s.admin.RevokeToken(t.Context(), "bob")))
		for end := time.Now().Add(patience); err == nil && time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			_, err = io.WriteString(sender, strings.Repeat(" ", 1024))
		}
	}()
	transport := &http.Transport{ExpectContinueTimeout: patience}
	defer transport.CloseIdleConnections()
	if answer, err := transport.RoundTrip(r); err == nil { // or the server hangs up on the rest of the body
		defer answer.Body.Close()
		if answer.StatusCode != http.StatusUnauthorized {
			t.Errorf("the answer is %s", answer.Status)
		}
	}
	if _, err := s.engine.Get(t.Context(), key("shop/app")); !errors.Is(err, workspace.ErrNotFound) {
		t.Errorf("the manifest was stored: %v", err)
	}
}
