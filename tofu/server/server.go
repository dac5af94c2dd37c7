package server

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/httpspan"
	"github.com/nigari-dev/nigari/internal/mount"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/server/internal/console"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Server is an [http.Handler].
type Server struct {
	options Options
	engine  *workspace.Engine
	// builtin is nil if the embedder authenticates.
	builtin    *access.Authenticator
	auditLog   *access.Audit
	requests   requestMetrics
	mux        *http.ServeMux
	document   []byte
	cookies    cookies
	callers    callers
	parsers    chan struct{} // holds an element for each manifest that is being parsed
	deliveries chan struct{} // and for each webhook that is being read
	commands   sync.Map      // each command that runs, by its commandName
	// followed holds, for each operation that had not ended, when it was last asked after.
	followed  sync.Map
	published published
}

// New returns a server. It makes no request to the store.
func New(o Options) (*Server, error) {
	if o.Engine == nil || o.Authenticator == nil {
		return nil, errors.New("a server needs an Engine and an Authenticator")
	}
	o.Logger, o.Metrics = cmp.Or(o.Logger, slog.New(slog.DiscardHandler)), cmp.Or(o.Metrics, prometheus.NewRegistry())
	o.Tokens = cmp.Or(o.Tokens, access.NewTokens(o.Engine.Store(), access.Options{}))
	o.Limits = o.Limits.withDefaults()
	if o.Admit == nil {
		o.Admit = func(string) error { return nil }
	}
	s := &Server{options: o, engine: o.Engine, mux: http.NewServeMux(), parsers: make(chan struct{}, runtime.GOMAXPROCS(0))}
	s.callers.limits, s.deliveries = o.Limits, make(chan struct{}, 8)
	s.builtin, _ = o.Authenticator.(*access.Authenticator)
	s.auditLog, s.requests = access.NewAudit(o.Engine.Store(), access.Options{}), newRequestMetrics(o.Metrics)
	routes, document, err := readDocument()
	if err != nil {
		return nil, err
	}
	s.document = document
	if s.cookies, err = newCookies(o.Engine.Store()); err != nil {
		return nil, err
	}
	handlers, methods := s.handlers(), map[string][]string{}
	for _, route := range routes {
		route.handle = handlers[route.ID]
		if route.handle == nil {
			return nil, fmt.Errorf("operation %s has no handler", route.ID)
		}
		delete(handlers, route.ID)
		if s.builtin == nil && slices.Contains(tokenOperations, route.ID) {
			continue
		}
		methods[route.path] = append(methods[route.path], route.method)
		s.mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	for id := range handlers {
		return nil, fmt.Errorf("operation %s is not in the document", id)
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.stray(w, r, methods) })
	return s, nil
}

// tokenOperations issue or manage the credentials that only nigari's own authenticator accepts.
var tokenOperations = []string{
	"signIn", "signOut", "exchangeIDToken", "listTokens", "createToken", "getToken", "revokeToken",
	"getSSO", "beginLogin", "finishLogin", "redeemLogin", "listSessions", "revokeSession",
}

// A handler answers a call, or returns why not.
type handler func(*call) error

func (s *Server) handlers() map[string]handler {
	handlers := map[string]handler{
		"health": s.health, "ready": s.ready, "metrics": s.metrics, "getDocument": s.getDocument,
		"whoami": s.whoami, "signIn": s.signIn, "signOut": s.signOut, "exchangeIDToken": s.exchangeIDToken,
		"getSSO": s.withSSO(getSSO), "beginLogin": s.withSSO(beginLogin), "finishLogin": s.withSSO(s.finishLogin), "redeemLogin": s.withSSO(redeemLogin),
		"listSessions": s.withSSO(listSessions), "revokeSession": s.withSSO(revokeSession),
		"listTenants": s.listTenants, "listWorkers": s.listWorkers(), "getGraph": s.getGraph, "getSnapshot": s.getSnapshot, "putSnapshot": s.putSnapshot,
		"apply": s.apply, "plan": s.plan, "refresh": s.refresh, "delete": s.delete, "approve": s.approve, "startRun": s.startRun,
		"planDeletion": s.planDeletion, "find": s.find, "listAllRuns": s.listAllRuns, "followChanges": s.followChanges,
		"getDiscovery": s.getDiscovery, "getKeys": s.getKeys, "getIssuer": s.getIssuer,
		"sync": s.sync, "webhook": s.webhook, "getPullRequestPlan": s.getPullRequestPlan,
		"getOperation": s.getOperation, "withdrawOperation": s.withdrawOperation, "answer": s.answer,
		"getOutputs": s.getOutputs, "getAllOutputs": s.getAllOutputs,
		"getPlan": s.getPlan, "reject": s.reject, "cancel": s.cancel, "unlock": s.unlock, "suspend": s.suspend, "resume": s.resume,
		"exec": s.exec, "execInput": s.execInput,
		"listRuns": s.listRuns, "getRun": s.getRun, "getLog": s.getLog,
		"readState": s.backend, "writeState": s.backend, "lockState": s.backend, "unlockState": s.backend,
		"listStateVersions": s.listStateVersions, "pullState": s.pullState, "pullFiles": s.pullFiles, "pushState": s.pushState, "restoreState": s.restoreState,
		"listTokens": s.listTokens, "createToken": s.createToken, "getToken": s.getToken, "revokeToken": s.revokeToken,
		"listAudit": s.listAudit, "listAllAudit": s.listAudit, "checkStore": s.checkStore, "pruneStore": s.pruneStore,
	}
	s.addObjectHandlers(handlers)
	return handlers
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h[api.VersionHeader] = []string{api.Version}
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cache-Control", "no-store")
	h.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
	paced := pace(w, r, s.options.Limits.Patience)
	defer paced.end()
	if surplus(r) {
		h.Set("Connection", "close")
		writeProblem(paced, tooMany("the server has as many connections as it takes"))
		return
	}
	s.mux.ServeHTTP(paced, r)
}

func (s *Server) serve(route *route, w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	paced := w.(*pacedWriter)
	if route.Permission != needsNothing { // probes would drown the rest
		var end func(status int)
		r, end = httpspan.Start(s.options.TracerProvider, r, route.method+" "+route.path)
		defer func() { end(paced.status) }()
	}
	c := &call{ctx: r.Context(), w: paced, route: route, server: s}
	c.r = c.w.paceBody(r)
	err := s.admit(c)
	if err == nil && c.who.Name != "" && !c.checksOwnAccess() {
		defer s.watchAccess(c)()
	}
	if err == nil {
		err = c.chooseReader()
	}
	if err == nil {
		err = route.handle(c)
	}
	if err == nil && strings.HasPrefix(route.ID, "revoke") {
		s.engine.WakeFollowers(c.ctx) // so that an open page learns of it
	}
	if c.leave != nil {
		c.leave()
	}
	cut := err != nil && c.w.status != 0
	if err != nil {
		c.fail(err)
	}

	// A read that fails on the server's side has had its cause logged, and pollers repeat it.
	level, status := slog.LevelInfo, c.w.status
	if (status < 400 || status >= 500) && route.method == http.MethodGet || status == http.StatusTooManyRequests {
		level = slog.LevelDebug
	}
	took := time.Since(start)
	s.requests.observe(route.ID, c.w.status, took)
	s.options.Logger.LogAttrs(c.ctx, level, "request", slog.String("operation", route.ID), slog.String("path", r.URL.Path),
		slog.Int("status", c.w.status), slog.String("who", c.who.Name), slog.String("from", r.RemoteAddr), slog.Duration("took", took))
	if cut {
		panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
	}
}

// admit enforces what the document says of a route.
func (s *Server) admit(c *call) (err error) {
	route := c.route
	if v := c.r.Header.Get(api.VersionHeader); v != "" && v != api.Version {
		return problem(http.StatusBadRequest, "unsupported_version", "this server speaks version %s of the API", api.Version)
	}
	if route.Permission != needsNothing {
		if err := s.authenticate(c); err != nil {
			return err
		}
		if c.leave, err = s.callers.enter(c.who.Name); err != nil {
			return err
		}
	}
	if err := c.readParameters(); err != nil || route.Permission == needsNothing || route.Permission == needsToken {
		return err
	}
	check := func(p auth.Permission) error {
		if namespace := c.r.PathValue("namespace"); route.AllNamespaces || namespace != "" && !route.AnyNamespace {
			return c.who.Check(p, namespace)
		}
		return c.needSomewhere(p)
	}
	if err = check(route.Permission); err != nil && route.OrPermission != "" && check(route.OrPermission) == nil {
		err = nil
	}
	if err == nil {
		c.keepToPermission()
	}
	if namespace := c.r.PathValue("namespace"); err == nil && namespace != "" && route.method != http.MethodGet && route.method != http.MethodDelete {
		return s.options.Admit(namespace)
	}
	return err
}

// stray answers a request that matches no route.
func (s *Server) stray(w http.ResponseWriter, r *http.Request, methods map[string][]string) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut} {
		_, pattern := s.mux.Handler(&http.Request{Method: method, URL: r.URL})
		if _, path, ok := strings.Cut(pattern, " "); ok {
			w.Header().Set("Allow", strings.Join(methods[path], ", "))
			writeProblem(w, problem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes %s", w.Header().Get("Allow")))
			return
		}
	}
	if (r.Method == http.MethodGet || r.Method == http.MethodHead) && !strings.HasPrefix(r.URL.Path, "/api/") {
		console.Handler{EmbedderSignsIn: s.builtin == nil, SSO: s.options.SSO != nil}.ServeHTTP(w, r) // its pages hold no data, and need no authentication
		return
	}
	writeProblem(w, problem(http.StatusNotFound, "no_such_route", "there is no such route; %s/openapi.json lists them", api.Prefix))
}

func (s *Server) health(c *call) error { return c.write(http.StatusOK, plainText, []byte("ok\n")) }

func (s *Server) ready(c *call) error {
	if s.options.Scheduler == nil {
		return s.health(c)
	}
	if err := s.options.Scheduler.Ready(); err != nil {
		return problem(http.StatusServiceUnavailable, "not_ready", "%v", err)
	}
	return s.health(c)
}

func (s *Server) metrics(c *call) error {
	s.requests.ServeHTTP(c.w, c.r)
	return nil
}

func (s *Server) getDocument(c *call) error {
	return c.write(http.StatusOK, jsonType, mount.Document(c.r, s.document))
}

func (s *Server) checkStore(c *call) error {
	found, err := s.engine.Store().Check(c.ctx)
	report := api.StoreReport{Records: found.Records, States: found.States, Blobs: found.Blobs, Rekeying: found.Rekeying}
	for _, damage := range found.Damage {
		report.Damage = append(report.Damage, api.Damage(*damage))
	}
	return c.result(report, err)
}

func (s *Server) pruneStore(c *call) error {
	removed, err := s.engine.Prune(c.ctx)
	sessions, sessionsErr := s.options.Tokens.Prune(c.ctx)
	return c.result(api.Pruned{Removed: removed + sessions}, errors.Join(err, sessionsErr))
}
