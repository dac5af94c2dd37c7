// Package server serves an engine's API and its console, as an [http.Handler].
//
// To mount it below the root, strip the prefix:
//
//	mux.Handle("/infra/", http.StripPrefix("/infra", handler))
//
// The routes, their parameters and their permissions come from openapi.yaml. A request is
// authenticated, limited and checked against its route's permission before a handler sees it, or a
// byte of its body is read. The server runs nothing itself: a write is stored, and a scheduler
// (package schedule) in this process or another acts on it.
package server

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options are the parts of a [Server]. Engine and Authenticator are required.
type Options struct {
	Engine *workspace.Engine
	// Authenticator is an [*access.Authenticator] for nigari's own tokens, or the embedder's own.
	// With the latter, the routes that issue tokens and sessions do not exist.
	Authenticator auth.Authenticator
	// Tokens are those that an [*access.Authenticator] accepts. The default is the store's.
	Tokens *access.Tokens
	// SSO, if set, lets people sign in. The [*access.Authenticator] must have been given it too.
	SSO *sso.People
	// Scheduler, if set, answers for /readyz and says why a Workspace is queued.
	Scheduler Scheduler
	// Repositories, if set, takes webhooks and has the plans of pull requests.
	Repositories Repositories
	// Admit, if set, can refuse a namespace in which a caller with the permission would write or plan.
	Admit func(namespace string) error
	// Metrics is given the figures of requests, and is served at /metrics to anyone. The default is
	// a registry of the server's own.
	Metrics *prometheus.Registry
	// TracerProvider, if set, is given a span for each request that has a permission or a token to check.
	TracerProvider trace.TracerProvider
	// Logger hears of each request. The default discards it.
	Logger *slog.Logger
	Limits Limits
}

// Scheduler is what a server asks of a schedule.Scheduler.
type Scheduler interface {
	// Ready returns why the server should get no traffic, or nil. Anyone may read its text.
	Ready() error
	// Behind says what a Workspace is queued behind, in words for its namespace's readers, or "".
	Behind(manifest.Key) string
}

// Repositories is what a server asks of a gitops.Follower.
type Repositories interface {
	Webhook(ctx context.Context, repository manifest.Key, header http.Header, body []byte) error
	PullRequestPlan(ctx context.Context, repository manifest.Key, number int) (*api.PullRequestPlan, error)
}
