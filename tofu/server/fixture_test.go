package server_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testidp"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gitops"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/server"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	adminToken = "the-operators-own-token"
	// The fixture's issuer vouches for two ID tokens: a viewer's, and an elevated operator's.
	idToken          = "header.claims.signature"
	operatorsIDToken = "header.operator.signature"
	// patience bounds every wait. It is only reached by a test that fails.
	patience = 2 * time.Minute
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site is a server with its scheduler, on the real engine and a fake OpenTofu.
type site struct {
	testing.TB
	setup
	url       string
	engine    *workspace.Engine
	scheduler *schedule.Scheduler
	tokens    *access.Tokens
	admin     *client.Client
	contract  *contract
	provider  *testidp.Provider
	stop      func()
}

type setup struct {
	backend state.Backend // in memory if nil
	tofu    *fakeTofu
	limits  server.Limits
	now     func() time.Time // by which tokens expire
	// bare serves as a server does, and does not hold the traffic to the document.
	bare bool
}

// onePullRequest has a plan for every number.
type onePullRequest struct{ *gitops.Follower }

func (onePullRequest) PullRequestPlan(context.Context, manifest.Key, int) (*api.PullRequestPlan, error) {
	return &api.PullRequestPlan{Time: time.Now()}, nil
}

type fakeIssuer struct{}

func (fakeIssuer) Verify(_ context.Context, token string) (auth.Principal, error) {
	grant := auth.Grant{Role: auth.Viewer, Namespaces: []string{"shop"}}
	if token == operatorsIDToken {
		grant.Role, grant.Elevated = auth.Operator, true
	} else if token != idToken {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	return grant.Principal(auth.Identity{Kind: auth.OIDC, Issuer: "https://ci.example", Subject: "job"}), nil
}

func start(t testing.TB, o setup) *site {
	if o.backend == nil {
		o.backend = state.NewMemory()
	}
	o.tofu = cmp.Or(o.tofu, &fakeTofu{})
	s := &site{TB: t, setup: o}
	ctx, cancel := context.WithCancel(context.Background())
	store := must(state.Open(ctx, o.backend, state.Options{Create: true}))
	logger := slog.New(slog.NewTextHandler(failures{t}, &slog.HandlerOptions{Level: slog.LevelError}))
	tofu, metrics := o.tofu.scripted(), prometheus.NewRegistry()
	s.engine = workspace.New(workspace.Options{Store: store, Modules: tofu, Executor: tofu, Restrict: true})
	s.scheduler = schedule.New(s.engine, schedule.Options{Logger: logger, Metrics: metrics})
	s.tokens = access.NewTokens(store, access.Options{Now: o.now})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	s.url = "http://" + listener.Addr().String()
	people := s.startSSO(store)
	server := must(server.New(server.Options{
		Engine: s.engine, Tokens: s.tokens, SSO: people,
		Authenticator: must(access.NewAuthenticator(s.tokens, access.AuthenticatorOptions{AdminToken: adminToken, OIDC: fakeIssuer{}, People: people})),
		Metrics:       metrics, Logger: logger, Scheduler: s.scheduler, Repositories: onePullRequest{gitops.New(s.engine, gitops.Options{})}, Limits: o.limits,
	}))

	var wg sync.WaitGroup
	wg.Go(func() { s.scheduler.Run(ctx) })
	if o.bare {
		wg.Go(func() { s.check(server.Serve(ctx, listener)) })
	} else {
		s.contract = &contract{t: t, next: server}
		front := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s.contract}}
		front.Start()
		wg.Go(func() { <-ctx.Done(); front.Close() })
	}
	s.stop = func() { cancel(); wg.Wait() }
	t.Cleanup(s.stop)
	s.admin = s.client(adminToken)
	return s
}

// failures fails a test for each record of the log.
type failures struct{ testing.TB }

func (f failures) Write(record []byte) (int, error) {
	f.Errorf("logged: %s", record)
	return len(record), nil
}

func (s *site) check(err error) {
	s.Helper()
	if err != nil {
		s.Errorf("unexpected error: %v", err)
	}
}

// refused checks that err is a problem with that code.
func (s *site) refused(err error, code client.Code) {
	s.Helper()
	_ = s.problem(err, code)
}

// problem is refused for a test that looks into the problem.
func (s *site) problem(err error, code client.Code) *client.Problem {
	s.Helper()
	p, ok := errors.AsType[*client.Problem](err)
	if !ok || p.Code != code {
		s.Fatalf("got %v (%s), want %s", err, client.CodeOf(err), code)
	}
	return p
}

func errOf[T any](_ T, err error) error { return err }

func (s *site) client(token string) *client.Client {
	c := must(client.New(s.url, client.Options{Token: auth.StaticToken(token), PollInterval: time.Millisecond}))
	s.Cleanup(func() { c.Close() })
	return c
}

func (s *site) token(name string, g auth.Grant) string {
	_, secret, err := s.tokens.Issue(s.Context(), auth.Root("root"), access.Request{Name: name, Grant: g})
	s.check(err)
	return secret
}

// as returns a client with a role in one namespace. Its token is named NAMESPACE-ROLE.
func (s *site) as(role auth.Role, namespace string) *client.Client {
	return s.client(s.token(namespace+"-"+string(role), auth.Grant{Role: role, Namespaces: []string{namespace}}))
}

func key(name string) manifest.Key {
	namespace, name, _ := strings.Cut(name, "/")
	return manifest.Key{Namespace: namespace, Name: name}
}

// ws returns the manifest of NAMESPACE/NAME, with more of its spec in YAML's flow style.
func ws(name, spec string) string {
	return object(manifest.KindWorkspace, name, "spec: {module: {source: 'oci://registry.example/m'}, "+spec+"}")
}

func secret(name, data string) string {
	return strings.Replace(object(manifest.KindSecret, name, "stringData: {"+data+"}"), manifest.APIVersion, "v1", 1)
}

func object(kind, name, rest string) string {
	metadata := "name: " + name
	if k := key(name); k.Name != "" {
		metadata = fmt.Sprintf("namespace: %s, name: %s", k.Namespace, k.Name)
	}
	return fmt.Sprintf("--- {apiVersion: %s, kind: %s, metadata: {%s}, %s}\n", manifest.APIVersion, kind, metadata, rest)
}

func bundle(manifests ...string) *workspace.Bundle {
	return &workspace.Bundle{Set: must(manifest.Parse("fleet.yaml", []byte(strings.Join(manifests, "")), manifest.Options{}))}
}

func applying(manifests ...string) workspace.Work {
	return workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(manifests...)}}
}

// do submits work and waits for it.
func (s *site) do(c *client.Client, w workspace.Work) workspace.Report {
	s.Helper()
	op, err := c.Submit(s.Context(), w)
	if err != nil {
		s.Fatalf("submitting: %v", err)
	}
	return s.wait(c, op)
}

func (s *site) wait(c *client.Client, op *workspace.Operation) workspace.Report {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), patience)
	defer cancel()
	report, err := c.Wait(ctx, op.ID, client.WaitOptions{})
	if err != nil {
		s.Fatalf("waiting: %v", err)
	}
	return report
}

func (s *site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("waited in vain until %s", what)
		}
	}
}

// settle waits until the scheduler has nothing to do.
func (s *site) settle() {
	s.Helper()
	s.eventually("the scheduler rests", func() bool {
		c := s.scheduler.Census()
		return s.scheduler.Ready() == nil && c.Queued+c.Running == 0
	})
}

func (s *site) becomes(name string, reason manifest.Reason) manifest.Status {
	s.Helper()
	var status manifest.Status
	s.eventually(name+" is "+string(reason), func() bool {
		status = must(s.engine.Get(s.Context(), key(name))).Status
		return status.Condition(manifest.Ready).Reason == reason
	})
	return status
}

type answer struct {
	client.Problem
	status int
	header http.Header
	body   string
}

// raw sends "METHOD PATH", with a JSON body unless a header, given as name and value, says otherwise.
func (s *site) raw(token, line, body string, headers ...string) answer {
	s.Helper()
	method, path, _ := strings.Cut(line, " ")
	r := must(http.NewRequestWithContext(s.Context(), method, s.url+path, strings.NewReader(body)))
	if token != "" {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(byHand, "true")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		s.Fatalf("%s: %v", line, err)
	}
	defer response.Body.Close()
	a := answer{status: response.StatusCode, header: response.Header}
	if path == api.Prefix+"/changes" && a.status == http.StatusOK { // which never ends
		return a
	}
	a.body = string(must(io.ReadAll(response.Body)))
	if response.Header.Get("Content-Type") == "application/problem+json" {
		s.check(json.Unmarshal([]byte(a.body), &a.Problem))
	}
	return a
}
