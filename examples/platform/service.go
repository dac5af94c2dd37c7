package main

import (
	"crypto/subtle"
	"embed"
	"fmt"
	"net/http"
	"strconv"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

//go:embed database
var modules embed.FS

// passwords is the platform's own authentication.
type passwords map[string]string

// Authenticate lets "ops" approve plans, and everybody else only look at them.
func (p passwords) Authenticate(r *http.Request) (auth.Principal, error) {
	name, given, _ := r.BasicAuth()
	if p[name] == "" || subtle.ConstantTimeCompare([]byte(given), []byte(p[name])) != 1 {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	grant := auth.Grant{Role: auth.Viewer, Namespaces: []string{"databases"}}
	if name == "ops" {
		grant.Role = auth.Approver
	}
	return grant.Principal(auth.Identity{Kind: auth.User, Name: name}), nil
}

type service struct {
	engine *workspace.Engine
	people passwords
}

func newService(engine *workspace.Engine, people passwords) (http.Handler, error) {
	infra, err := server.New(server.Options{Engine: engine, Authenticator: people})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/infra/", http.StripPrefix("/infra", infra))
	mux.HandleFunc("PUT /databases/{name}", service{engine, people}.put)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := people.Authenticate(r); err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="platform"`)
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	}), nil
}

// put answers with the database's host, or with the plan that waits for approval.
func (s service) put(w http.ResponseWriter, r *http.Request) {
	ctx, key := r.Context(), manifest.Key{Namespace: "databases", Name: r.PathValue("name")}
	gigabytes, err := strconv.Atoi(r.FormValue("gigabytes"))
	if err != nil {
		http.Error(w, "gigabytes must be a number", http.StatusBadRequest)
		return
	}
	spec := manifest.WorkspaceSpec{Module: manifest.Module{Source: "./database"}, Approval: manifest.ApprovalDestructive}
	spec.Vars, _ = manifest.Vars(map[string]any{"name": key.Name, "gigabytes": gigabytes}) // a text and a number always convert
	if gigabytes > 100 {
		spec.Approval = manifest.ApprovalManual
	}
	who, _ := s.people.Authenticate(r)
	bundle := local.BundleFS(modules, &manifest.Workspace{Metadata: manifest.Metadata{Namespace: key.Namespace, Name: key.Name}, Spec: spec})
	if err := s.engine.Put(ctx, bundle, workspace.Caller{Name: who.Name}); err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	ws, err := s.engine.Wait(ctx, key, manifest.Ready, manifest.AwaitingApproval)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if ws.Status.Is(manifest.AwaitingApproval) {
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintln(w, "waits for the approval of plan", ws.Status.LastPlan.ID)
		return
	}
	published, err := s.engine.Outputs(ctx, key)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	fmt.Fprint(w, published.Outputs.Text(false))
}
