// Package gateway serves any OpenTofu provider as a REST API and as MCP tools, with a page to try them.
//
// [New] installs the providers and reads their schemas. [Gateway.Handler] returns the handler, which
// can be mounted below the root with [http.StripPrefix]. A provider's processes start when they are
// first needed, one for each namespace that has credentials of its own.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/config"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/service"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/web"
	"github.com/nigari-dev/nigari/tofu/install"
	"github.com/nigari-dev/nigari/tofu/internal/storehealth"
)

// Options configure a [Gateway].
type Options struct {
	Sources
	// MaxRequests bounds the requests in progress, and the changes of each provider. The default is 256.
	MaxRequests int
	// MaxBody bounds a request's body, in bytes. The default is 1 MiB.
	MaxBody int64
	// TracerProvider, if set, is given a span for each request to a provider's API.
	TracerProvider trace.TracerProvider
	// Logger hears of each request. The default discards it.
	Logger *slog.Logger
}

// Access says who may call a gateway, and what it keeps.
type Access struct {
	// Store holds the records of what was created, and the audit log. It is required unless Stateless is set.
	Store *state.Store
	// Stateless keeps no records, and writes the audit log to the Logger.
	Stateless bool
	// Authenticator is an [*access.Authenticator] for nigari's own tokens, or the embedder's own.
	Authenticator auth.Authenticator
	// NoAuth, in the place of an Authenticator, lets every caller on loopback do everything.
	NoAuth bool
}

// Gateway holds the providers that are served.
type Gateway struct {
	options   Options
	installer *install.Installer
	metrics   *web.Metrics
	services  []*service.Service
	// stopUpkeep is set by Handler.
	stopUpkeep context.CancelFunc
	upkeep     sync.WaitGroup
	closing    sync.Once
}

// New checks each source against its provider's schema.
func New(ctx context.Context, o Options) (*Gateway, error) {
	o.MaxRequests, o.MaxBody = cmp.Or(max(o.MaxRequests, 0), 256), cmp.Or(max(o.MaxBody, 0), 1<<20)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	files, err := o.read()
	if err != nil {
		return nil, err
	}
	g := &Gateway{options: o, installer: o.installer(o.Logger), metrics: web.NewMetrics()}
	for _, file := range files {
		one, err := g.newService(ctx, file)
		if err != nil {
			g.Close(ctx)
			return nil, err
		}
		g.services = append(g.services, one)
	}
	return g, nil
}

func (g *Gateway) lookupEnv(name string) (string, bool) { return environ.Lookup(g.options.Env, name) }

func (g *Gateway) newService(ctx context.Context, file *config.File) (*service.Service, error) {
	api, binary, err := describe(ctx, g.installer, file)
	if err != nil {
		return nil, err
	}
	log := g.options.Logger.With("provider", api.Name)
	processes, err := g.newPool(ctx, api, binary, func(event string) {
		g.metrics.Process(api.Name, event)
		log.Debug("process", "event", event)
	})
	if err != nil {
		return nil, err
	}
	return service.New(service.Options{
		API: api, Pool: processes, Log: log, MaxChanges: g.options.MaxRequests,
		Observe: func(r service.Request, status int, took time.Duration) {
			g.metrics.Request(api.Name, r, status, took)
			log.Info("request", "who", r.Who.Name, "action", r.Action, "type", r.Type.Name,
				"namespace", fmt.Sprintf("%.128s", r.Namespace), "dryRun", r.DryRun, "status", status, "took", took)
		},
	}), nil
}

// Handler returns the API, and prunes the store each hour until [Gateway.Close]. A gateway has one handler.
func (g *Gateway) Handler(a Access) (http.Handler, error) {
	switch {
	case g.stopUpkeep != nil:
		return nil, errors.New("the gateway has a handler already")
	case a.NoAuth == (a.Authenticator != nil):
		return nil, errors.New("a gateway needs either an Authenticator or NoAuth")
	case a.Store == nil && !a.Stateless:
		return nil, errors.New("a gateway needs a Store, or to be Stateless")
	}
	o := g.options
	var kept *records.Records
	audit := g.logAudit
	if !a.Stateless {
		kept, audit = records.New(a.Store), access.NewAudit(a.Store, access.Options{}).Append
	}
	for _, one := range g.services {
		one.Records, one.Audit = kept, audit
	}
	ctx, stop := context.WithCancel(context.Background())
	g.stopUpkeep = stop
	healthy := func() error { return nil }
	if a.Store != nil {
		health := storehealth.New(a.Store, o.Logger)
		healthy = health.Err
		g.upkeep.Go(func() { health.Watch(ctx) })
		g.upkeep.Go(func() { g.prune(ctx, a.Store, kept) })
	}
	return web.New(web.Options{
		Services: g.services, Authenticator: a.Authenticator, Metrics: g.metrics, Healthy: healthy,
		MaxRequests: o.MaxRequests, MaxBody: o.MaxBody, Log: o.Logger, TracerProvider: o.TracerProvider,
	})
}

// logAudit goes straight to the log's handler, which writes the entry at any level.
func (g *Gateway) logAudit(ctx context.Context, e access.Entry) error {
	line := slog.NewRecord(time.Now(), slog.LevelInfo, "audit", 0)
	line.Add("who", e.Who, "action", e.Action, "namespace", e.Namespace, "object", e.Object, "outcome", e.Outcome, "detail", e.Detail)
	return g.options.Logger.Handler().Handle(ctx, line)
}

// prune works at the start and every hour, until ctx ends. kept may be nil.
func (g *Gateway) prune(ctx context.Context, store *state.Store, kept *records.Records) {
	for going := true; going; going = sleep.For(ctx, time.Hour) == nil {
		_, err := access.NewTokens(store, access.Options{}).Prune(ctx)
		if kept != nil {
			err = errors.Join(err, kept.Prune(ctx, time.Now()))
		}
		if err != nil && ctx.Err() == nil {
			g.options.Logger.Warn("the store could not be pruned", "error", err)
		}
	}
}

// Timeout is the longest that a provider may take over a request. An [http.Server]'s WriteTimeout must be longer.
func (g *Gateway) Timeout() (longest time.Duration) {
	for _, one := range g.services {
		longest = max(longest, time.Duration(one.API.File.Provider.Timeout))
	}
	return longest
}

// Close waits until the changes in progress are recorded, and then ends the providers' processes.
// When ctx ends, it interrupts those changes. A second call does nothing.
func (g *Gateway) Close(ctx context.Context) {
	g.closing.Do(func() {
		if g.stopUpkeep != nil {
			g.stopUpkeep()
		}
		for _, one := range g.services {
			g.upkeep.Go(func() {
				one.Close(ctx)
				one.Pool.Close()
			})
		}
		g.upkeep.Wait()
		_ = g.installer.Close() // it only gives up its claims on the cache
	})
}
