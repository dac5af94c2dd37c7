package local

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/httpproblem"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/run"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// providerSource is the address of nigari's own provider.
const providerSource = "nigari-dev/nigari"

// outputsAPI is the one route of the runner's API that a run may call, on loopback.
type outputsAPI struct {
	token string
	read  func(context.Context, manifest.Key) (*workspace.Shared, error)
}

// serveOutputs lets a run that uses the provider read what is shared with its Workspace, until
// stop is called. A run whose Providers name a server or a token of their own is left alone.
func serveOutputs(ctx context.Context, job workspace.Job, spec *run.Spec) (stop func(), err error) {
	given := func(name string) bool {
		return job.Credentials[name] != "" || slices.ContainsFunc(job.Providers, func(p workspace.Provider) bool {
			_, set := p.Env[name]
			return set
		})
	}
	if job.Outputs == nil || !spec.Builtin.NamedBy(spec.Module) || given("NIGARI_SERVER") || given("NIGARI_TOKEN") {
		return func() {}, nil
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("serve outputs to the run: %w", err)
	}
	api := outputsAPI{rand.Text(), job.Outputs}
	server := &http.Server{Handler: api.handler(), ReadHeaderTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	go func() { _ = server.Serve(listener) }() // the provider reports a server that is gone

	// NIGARI_RUN keeps the provider from offering the identity of a CI job around the run.
	env := map[string]string{"NIGARI_SERVER": "http://" + listener.Addr().String(), "NIGARI_TOKEN": api.token, "NIGARI_RUN": "1"}
	if !given("NIGARI_NAMESPACE") {
		env["NIGARI_NAMESPACE"] = job.Workspace.Namespace
	}
	spec.Providers = append(spec.Providers, run.Provider{Name: "nigari", Env: env})
	spec.Secrets = append(slices.Clip(spec.Secrets), api.token)
	return func() { _ = server.Close() }, nil
}

func (a outputsAPI) handler() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1/namespaces/{namespace}/workspaces/{name}/outputs", a.outputs)
	routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		problem{
			Status: http.StatusForbidden, Code: string(auth.LacksPermission), Permission: auth.WorkspacesRead,
			Detail: "a run's own token only reads the outputs that are shared with its Workspace",
			Hint:   "to manage a server from a run, give the provider a server_url and a token",
		}.write(w)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Nigari-API-Version", "1")
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+a.token)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="nigari"`)
			problem{Status: http.StatusUnauthorized, Code: "unauthenticated", Detail: "the token is not this run's"}.write(w)
			return
		}
		routes.ServeHTTP(w, r)
	})
}

func (a outputsAPI) outputs(w http.ResponseWriter, r *http.Request) {
	key := manifest.Key{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
	if !key.Valid() {
		problem{Status: http.StatusBadRequest, Code: "invalid_request", Detail: "that is not the name of a Workspace"}.write(w)
		return
	}
	var body []byte
	shared, err := a.read(r.Context(), key)
	if err == nil {
		body, err = json.Marshal(shared)
	}
	if err != nil {
		problemOf(key, err).write(w)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // nobody is left to tell
}

type problem struct {
	Type       string          `json:"type"`
	Title      string          `json:"title"`
	Status     int             `json:"status"`
	Code       string          `json:"code"`
	Detail     string          `json:"detail"`
	Hint       string          `json:"hint,omitempty"`
	Permission auth.Permission `json:"permission,omitempty"`
}

// problemOf keeps from the module the words of a store or a bucket, which name their places.
func problemOf(key manifest.Key, err error) problem {
	switch remote, isRemote := errors.AsType[*workspace.RemoteStateError](err); {
	case isRemote:
		return problem{Status: http.StatusFailedDependency, Code: string(remote.Code), Detail: fmt.Sprintf("the state behind %s cannot be read", key)}
	case errors.Is(err, workspace.ErrNotShared):
		return problem{Status: http.StatusForbidden, Code: "outputs_not_shared", Detail: err.Error()}
	case errors.Is(err, workspace.ErrUnpublished):
		return problem{Status: http.StatusNotFound, Code: "outputs_not_published", Detail: err.Error()}
	case errors.Is(err, workspace.ErrNotFound):
		return problem{Status: http.StatusNotFound, Code: "not_found", Detail: err.Error()}
	}
	return problem{Status: http.StatusInternalServerError, Code: "internal", Detail: "the store cannot be read"}
}

func (p problem) write(w http.ResponseWriter) {
	p.Type, p.Title = "about:blank", http.StatusText(p.Status)
	httpproblem.Write(w, p.Status, p)
}
