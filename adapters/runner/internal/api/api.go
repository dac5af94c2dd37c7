// Package api serves an engine over HTTP.
//
// The routes, their parameters and their permissions come from openapi.yaml. A request is
// authenticated, limited and checked against its route's permission before a handler sees it,
// or a byte of its body is read.
package api

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/metrics"
	"github.com/nigari-dev/nigari/adapters/runner/internal/protocol"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options are the parts of a [Server]. All are required but Admit, Behind, Console and Limits.
type Options struct {
	Engine        *workspace.Engine
	Tokens        *access.Tokens
	Authenticator *access.Authenticator
	Audit         *access.Audit
	Metrics       *metrics.Metrics
	Logger        *slog.Logger
	// Ready returns why the server should get no traffic, or nil. Anyone may read its text.
	Ready func() error
	// Admit can refuse a namespace in which a caller with the permission would write or plan.
	Admit func(namespace string) error
	// Behind says what a Workspace is queued behind, in words for its namespace's readers, or "".
	Behind func(manifest.Key) string
	// Console serves, with no authentication, each GET that is not the API's.
	Console http.Handler
	Limits  Limits
}

// Server is an [http.Handler].
type Server struct {
	options  Options
	engine   *workspace.Engine
	mux      *http.ServeMux
	document []byte
	cookies  cookies
	callers  callers
	parsers  chan struct{} // holds an element for each manifest that is being parsed
	commands sync.Map      // each command that runs, by its commandName
	// followed holds, for each operation that had not ended, when it was last asked after.
	followed sync.Map
}

// New fails only if the document and the handlers disagree.
func New(o Options) (*Server, error) {
	o.Limits = o.Limits.withDefaults()
	if o.Admit == nil {
		o.Admit = func(string) error { return nil }
	}
	s := &Server{options: o, engine: o.Engine, mux: http.NewServeMux(), parsers: make(chan struct{}, runtime.GOMAXPROCS(0))}
	s.callers.limits = o.Limits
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
		if route.handle = handlers[route.ID]; route.handle == nil {
			return nil, fmt.Errorf("operation %s has no handler", route.ID)
		}
		delete(handlers, route.ID)
		methods[route.path] = append(methods[route.path], route.method)
		s.mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) { s.serve(route, w, r) })
	}
	for id := range handlers {
		return nil, fmt.Errorf("operation %s is not in the document", id)
	}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.stray(w, r, methods) })
	return s, nil
}

// A handler answers a call, or returns why not.
type handler func(*call) error

func (s *Server) handlers() map[string]handler {
	handlers := map[string]handler{
		"health": s.health, "ready": s.ready, "metrics": s.metrics, "getDocument": s.getDocument,
		"whoami": s.whoami, "signIn": s.signIn, "signOut": s.signOut, "exchangeIDToken": s.exchangeIDToken,
		"listTenants": s.listTenants, "listWorkers": s.listWorkers(), "getGraph": s.getGraph, "getSnapshot": s.getSnapshot, "putSnapshot": s.putSnapshot,
		"apply": s.apply, "plan": s.plan, "refresh": s.refresh, "delete": s.delete, "approve": s.approve, "startRun": s.startRun,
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
	h[protocol.VersionHeader] = []string{protocol.Version}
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
	c := &call{ctx: r.Context(), w: w.(*pacedWriter), route: route, server: s}
	c.r = c.w.paceBody(r)
	err := s.admit(c)
	if err == nil && c.who.Name != "" {
		defer s.watchAccess(c)()
	}
	if err == nil {
		err = route.handle(c)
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
	s.options.Metrics.Request(route.ID, c.w.status, took)
	s.options.Logger.LogAttrs(c.ctx, level, "request", slog.String("operation", route.ID), slog.String("path", r.URL.Path),
		slog.Int("status", c.w.status), slog.String("who", c.who.Name), slog.String("from", r.RemoteAddr), slog.Duration("took", took))
	if cut {
		panic(http.ErrAbortHandler) // so that half an answer cannot pass for a whole one
	}
}

// admit enforces what the document says of a route.
func (s *Server) admit(c *call) (err error) {
	route := c.route
	if v := c.r.Header.Get(protocol.VersionHeader); v != "" && v != protocol.Version {
		return problem(http.StatusBadRequest, "unsupported_version", "this server speaks version %s of the API", protocol.Version)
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
	if s.options.Console != nil && (r.Method == http.MethodGet || r.Method == http.MethodHead) && !strings.HasPrefix(r.URL.Path, "/api/") {
		s.options.Console.ServeHTTP(w, r)
		return
	}
	writeProblem(w, problem(http.StatusNotFound, "no_such_route", "there is no such route; %s/openapi.json lists them", protocol.Prefix))
}

func (s *Server) health(c *call) error { return c.write(http.StatusOK, plainText, []byte("ok\n")) }

func (s *Server) ready(c *call) error {
	if err := s.options.Ready(); err != nil {
		return problem(http.StatusServiceUnavailable, "not_ready", "%v", err)
	}
	return s.health(c)
}

func (s *Server) metrics(c *call) error {
	s.options.Metrics.ServeHTTP(c.w, c.r)
	return nil
}

func (s *Server) getDocument(c *call) error { return c.write(http.StatusOK, jsonType, s.document) }

func (s *Server) checkStore(c *call) error {
	found, err := s.engine.Store().Check(c.ctx)
	report := protocol.StoreReport{Records: found.Records, States: found.States, Blobs: found.Blobs, Rekeying: found.Rekeying}
	for _, damage := range found.Damage {
		report.Damage = append(report.Damage, protocol.Damage(*damage))
	}
	return c.result(report, err)
}

func (s *Server) pruneStore(c *call) error {
	removed, err := s.engine.Prune(c.ctx)
	sessions, sessionsErr := s.options.Tokens.Prune(c.ctx)
	return c.result(protocol.Pruned{Removed: removed + sessions}, errors.Join(err, sessionsErr))
}
