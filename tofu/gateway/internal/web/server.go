// Package web serves providers as REST and as MCP, with their contracts, a page to try them and metrics.
//
// It is only the transport. It authenticates the caller, limits the requests in progress and the
// size of their bodies, and turns each REST request or MCP tool call into a [service.Request]. The
// service checks the permissions and does the work, so both protocols follow the same rules.
// MCP keeps no sessions, so any gateway can answer any call.
package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/felixge/httpsnoop"
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/httpproblem"
	"github.com/nigari-dev/nigari/internal/httpspan"
	mounted "github.com/nigari-dev/nigari/internal/mount"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/contract"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/pool"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
)

// Options configure the handler.
type Options struct {
	Services []*service.Service
	// Authenticator is nil for a gateway on loopback that lets every caller do everything.
	Authenticator auth.Authenticator
	Metrics       *Metrics
	// Healthy returns an error while the store cannot be used. Anyone may read its text.
	Healthy     func() error
	MaxRequests int
	MaxBody     int64
	Log         *slog.Logger
	// TracerProvider may be nil.
	TracerProvider trace.TracerProvider
}

type server struct {
	Options
	mounts []*mount
	fixed  map[string]http.HandlerFunc // by method and path
	room   chan struct{}
}

// New refuses two providers with one name or with paths that overlap.
func New(o Options) (http.Handler, error) {
	s := &server{Options: o, room: make(chan struct{}, o.MaxRequests)}
	s.fixed = map[string]http.HandlerFunc{
		"GET /":            toDocs,
		"GET /-/health":    s.health,
		"GET /-/metrics":   s.guarded(s.monitoring(o.Metrics.handler().ServeHTTP)),
		"GET /-/providers": s.guarded(s.monitoring(s.processes)),
		"GET /-/openapi":   s.contracts,
	}
	if builtin, ok := o.Authenticator.(*access.Authenticator); ok {
		s.fixed["POST /-/session"] = s.session(builtin)
	}
	addPage(s.fixed)
	for _, one := range o.Services {
		m := newMount(one)
		for _, other := range s.mounts {
			if other.API.Name == m.API.Name || other.overlaps(m) {
				return nil, fmt.Errorf("%s and %s have the same name or overlapping paths; set provider.name or api.base_path", other.API.File.API.BasePath, m.API.File.API.BasePath)
			}
		}
		s.mounts = append(s.mounts, m)
		s.fixed["GET "+m.contractPath()] = s.contract(m)
		if enabled := m.API.File.MCP.Enabled; enabled == nil || *enabled {
			if s.fixed["POST "+m.mcpPath()] != nil {
				return nil, fmt.Errorf("two providers would serve MCP at %s; set api.base_path, or mcp.enabled to false", m.mcpPath())
			}
			handler := s.guarded(s.mcp(m))
			s.fixed["POST "+m.mcpPath()], s.fixed["GET "+m.mcpPath()] = handler, handler
		}
	}
	return s, nil
}

func toDocs(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, mounted.Prefix(r)+"/-/docs", http.StatusFound)
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	// With no token to ask for, any page in the user's browser could otherwise call.
	if site := r.Header.Get("Sec-Fetch-Site"); s.Authenticator == nil &&
		(!plainhttp.Loopback(r.Host) || site == "cross-site" || site == "same-site" || new(http.CrossOriginProtection).Check(r) != nil) {
		refuse(w, problem.New(http.StatusForbidden, "cross_origin", "without authentication, the gateway answers only to a loopback name, and not to other sites"))
		return
	}
	// An embedder's authenticator may take a cookie, which a browser also sends for another site.
	if _, builtin := s.Authenticator.(*access.Authenticator); !builtin && new(http.CrossOriginProtection).Check(r) != nil {
		refuse(w, problem.New(http.StatusForbidden, "cross_origin", "a page of another origin may change nothing"))
		return
	}
	method := r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	if handler := s.fixed[method+" "+r.URL.Path]; handler != nil {
		handler(w, r)
		return
	}
	if s.TracerProvider == nil {
		s.guarded(s.rest)(w, r)
		return
	}
	r, end := httpspan.Start(s.TracerProvider, r, "gateway "+r.Method)
	end(httpsnoop.CaptureMetrics(s.guarded(s.rest), w, r).Code)
}

type guardedFunc func(http.ResponseWriter, *http.Request, auth.Principal)

// guarded bounds the requests in progress, and authenticates each.
func (s *server) guarded(next guardedFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := auth.Root("anonymous"), error(nil)
		if s.Authenticator != nil {
			who, err = s.Authenticator.Authenticate(r)
		}
		if err != nil {
			s.unauthenticated(w, err)
			return
		}
		select {
		case s.room <- struct{}{}:
			defer func() { <-s.room }()
		default:
			s.Metrics.refused.WithLabelValues("overloaded").Inc()
			refuse(w, problem.Unavailable("overloaded", "the gateway has too many requests in progress"))
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, s.MaxBody)
		next(w, r, who)
	}
}

func (s *server) unauthenticated(w http.ResponseWriter, err error) {
	if !errors.Is(err, auth.ErrUnauthenticated) {
		s.Log.Error("a token could not be checked", "error", err)
		refuse(w, problem.Unavailable("unavailable", "the token could not be checked"))
		return
	}
	s.Metrics.refused.WithLabelValues("unauthenticated").Inc()
	w.Header().Set("WWW-Authenticate", "Bearer")
	refuse(w, problem.New(http.StatusUnauthorized, "unauthenticated", "%v", err).WithHint("send Authorization: Bearer TOKEN; `nigari-gateway token create` issues one"))
}

func (s *server) session(authenticator *access.Authenticator) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		session, _, err := authenticator.Exchange(r.Context(), access.Bearer(r))
		if err != nil {
			s.unauthenticated(w, err)
			return
		}
		writeJSON(w, session)
	}
}

func (s *server) monitoring(next http.HandlerFunc) guardedFunc {
	return func(w http.ResponseWriter, r *http.Request, who auth.Principal) {
		if denied, ok := errors.AsType[*auth.DeniedError](who.Check(auth.MetricsRead, "")); ok {
			refuse(w, service.Denied(denied))
			return
		}
		next(w, r)
	}
}

func (s *server) health(w http.ResponseWriter, _ *http.Request) {
	if err := s.Healthy(); err != nil {
		refuse(w, problem.Unavailable("unavailable", "%v", err))
		return
	}
	writeJSON(w, map[string]string{"status": "ok"})
}

func (s *server) processes(w http.ResponseWriter, _ *http.Request) {
	all := map[string][]pool.Process{}
	for _, m := range s.mounts {
		all[m.API.Name] = m.Pool.Processes()
	}
	writeJSON(w, all)
}

func (s *server) contracts(w http.ResponseWriter, r *http.Request) {
	all := map[string]string{}
	for _, m := range s.mounts {
		all[m.API.Name] = mounted.Prefix(r) + m.contractPath()
	}
	writeJSON(w, all)
}

func (s *server) contract(m *mount) http.HandlerFunc {
	generate := sync.OnceValues(func() ([]byte, error) {
		return contract.Generate(m.API, contract.Options{Stateless: m.Records == nil, NoAuth: s.Authenticator == nil})
	})
	return func(w http.ResponseWriter, r *http.Request) {
		document, err := generate()
		if err != nil {
			refuse(w, problem.New(http.StatusInternalServerError, "internal", "the contract cannot be written: %v", err))
			return
		}
		write(w, http.StatusOK, "application/json", mounted.Document(r, document))
	}
}

// A mount is a service under its base path.
type mount struct {
	*service.Service
	base []string
}

const namespaceSegment = "{namespace}"

func newMount(s *service.Service) *mount {
	return &mount{Service: s, base: strings.Split(s.API.File.API.BasePath, "/")}
}

func (m *mount) contractPath() string { return "/-/openapi/" + m.API.Name + "/v1.json" }

func (m *mount) mcpPath() string {
	root, _, _ := strings.Cut(m.API.File.API.BasePath, "/"+namespaceSegment)
	return strings.TrimSuffix(root, "/namespaces") + "/-/mcp"
}

func (m *mount) overlaps(other *mount) bool {
	for i := range min(len(m.base), len(other.base)) {
		if a, b := m.base[i], other.base[i]; a != b && a != namespaceSegment && b != namespaceSegment {
			return false
		}
	}
	return true
}

// match returns the namespace and the segments that follow the base path.
func (m *mount) match(segments []string) (namespace string, rest []string, ok bool) {
	if len(segments) <= len(m.base) {
		return "", nil, false
	}
	for i, segment := range m.base {
		if segment == namespaceSegment {
			namespace = segments[i]
		} else if segment != segments[i] {
			return "", nil, false
		}
	}
	return namespace, segments[len(m.base):], true
}

func (m *mount) collectionPath(r service.Request) string {
	return strings.Replace(m.API.File.API.BasePath, namespaceSegment, url.PathEscape(r.Namespace), 1) + "/" + r.Type.Route
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	if len(body) > 0 {
		w.Header().Set("Content-Type", contentType)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body) // a caller who has left cannot be told
}

func writeJSON(w http.ResponseWriter, v any) { write(w, http.StatusOK, "application/json", encode(v)) }

func refuse(w http.ResponseWriter, p *problem.Problem) {
	if p.Retryable {
		w.Header().Set("Retry-After", "1")
	}
	httpproblem.Write(w, p.Status, p)
}

// encode is for the gateway's own types, which always can be.
func encode(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}
