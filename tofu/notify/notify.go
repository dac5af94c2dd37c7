// Package notify tells webhooks of failures, drift and plans that wait for approval.
//
// A [Sender] follows the engine's transitions, so it reports what any process did on the store. The
// store keeps each receiver's cursor, and a lease on it: of several senders with the same URL one is
// at work, and after a restart it goes on with what was not yet delivered. A delivery may therefore
// come twice, with the same ID.
package notify

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const minSecret = 24

// Options configure a [Sender].
type Options struct {
	// URLs are the receivers: https, or http on loopback.
	URLs []string
	// Secret signs the deliveries, as Standard Webhooks describes. After "whsec_" it is base64.
	Secret string
	// Pause is the wait before the first of seven retries. Each later one is three times as long.
	// The default is two seconds.
	Pause time.Duration
	// Metrics, if set, is given the count of deliveries.
	Metrics prometheus.Registerer
	// Logger hears of deliveries that were given up. The default discards it.
	Logger *slog.Logger
}

// Event is the body of a delivery. It holds no secret.
type Event struct {
	ID        string                   `json:"id"`
	Type      workspace.TransitionType `json:"type"`
	Timestamp time.Time                `json:"timestamp"`
	Workspace manifest.Key             `json:"workspace"`
	Labels    map[string]string        `json:"labels,omitempty"`
	Reason    manifest.Reason          `json:"reason"`
	Message   string                   `json:"message"`
	RunID     string                   `json:"runId,omitempty"`
	Plan      *manifest.PlanStatus     `json:"plan,omitempty"`
}

// Sender delivers events to its receivers.
type Sender struct {
	options    Options
	urls       []*url.URL
	key        []byte
	client     *http.Client
	deliveries *prometheus.CounterVec
}

// New checks the options. No error or log repeats a URL, whose path is often a credential.
func New(o Options) (*Sender, error) {
	o.Pause, o.Logger = cmp.Or(o.Pause, 2*time.Second), cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	s := &Sender{options: o, key: []byte(o.Secret), client: &http.Client{
		Timeout:       15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if encoded, ok := strings.CutPrefix(o.Secret, "whsec_"); ok {
		var err error
		if s.key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return nil, errors.New("the webhook secret starts with whsec_, and the rest is not base64")
		}
	}
	if len(o.URLs) > 0 && len(s.key) < minSecret {
		return nil, fmt.Errorf("the webhook secret must have at least %d bytes", minSecret)
	}
	for i, text := range o.URLs {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !plainhttp.Loopback(u.Host)) {
			return nil, fmt.Errorf("webhook %d must be an https URL, or an http one on loopback", i+1)
		}
		s.urls = append(s.urls, u)
	}
	s.deliveries = promauto.With(o.Metrics).NewCounterVec(
		prometheus.CounterOpts{Name: "nigari_webhooks_total", Help: "Webhook deliveries that ended."}, []string{"delivered"})
	return s, nil
}

// Start delivers in the background until stop is called, which waits for that to end. A receiver
// that is new to the store gets what happens after Start has returned.
func (s *Sender) Start(ctx context.Context, e *workspace.Engine) (stop func(), err error) {
	if len(s.urls) == 0 {
		return func() {}, nil
	}
	now, err := e.Cursor(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	for _, u := range s.urls {
		r := &receiver{Sender: s, engine: e, url: u, busy: make(chan struct{}, connections)}
		wg.Go(func() { r.run(ctx, now) })
	}
	return func() {
		cancel()
		wg.Wait()
	}, nil
}
