// Package notify tells webhooks and chats of failures, drift and plans that wait for approval.
//
// A [Sender] follows the engine's transitions, so it reports what any process did on the store. It
// serves the operator's URLs, which get every namespace's events one by one, and the stored
// Notifications, which get their own namespace's, gathered by cause.
//
// The store keeps the cursors, and a lease on each: of several senders one is at work, and after a
// restart it goes on with what was not yet delivered. A delivery may therefore come twice, with the same ID.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/webhookkey"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Options configure a [Sender].
type Options struct {
	// URLs are the receivers: https, or http on loopback.
	URLs []string
	// Secret signs the deliveries, as Standard Webhooks describes. After "whsec_" it is base64.
	Secret string
	// PublicURL is where people reach the console. With it, each event links to its Workspace.
	PublicURL string
	// Quiet is how long a Notification's message waits for another event of the same cause. It waits
	// fifteen times that at most. The default is 20 seconds.
	Quiet time.Duration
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
	// URL leads to the plan, or else the Workspace, in the console. It needs [Options.PublicURL].
	URL string `json:"url,omitempty"`
	// Commit is that of the run, if a Repository owns the Workspace.
	Commit *manifest.Commit `json:"commit,omitempty"`
}

// Message is the body of a delivery for a Notification of the format webhook. It holds no secret.
type Message struct {
	ID   string                     `json:"id"`
	Type manifest.NotificationEvent `json:"type"`
	// Summary is one line for people.
	Summary string `json:"summary"`
	// Events have one cause. Only the first has OpenTofu's words in full.
	Events []Event `json:"events"`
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
	o.Quiet = cmp.Or(o.Quiet, 20*time.Second)
	s := &Sender{options: o, client: &http.Client{
		Timeout:       15 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	if u, err := url.Parse(o.PublicURL); o.PublicURL != "" && (err != nil || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" || u.Scheme != "https" && u.Scheme != "http") {
		return nil, errors.New("the public URL must be one such as https://nigari.example.com, with no user, query or fragment")
	}
	if len(o.URLs) > 0 {
		var err error
		if s.key, err = webhookkey.Parse(o.Secret); err != nil {
			return nil, err
		}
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
	now, err := e.Cursor(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var wg sync.WaitGroup
	for _, u := range s.urls {
		w := &webhook{Sender: s, engine: e, url: u, busy: make(chan struct{}, connections)}
		// The name tells nothing of the URL.
		name := fmt.Sprintf("%x", e.Store().MAC([]byte("webhook " + u.String()))[:16])
		f := follower{engine: e, logger: s.options.Logger.With("host", u.Host), name: name, backlog: 1000, send: w.send}
		wg.Go(func() { f.run(ctx, now) })
	}
	wg.Go(func() { (&notifier{Sender: s, engine: e}).run(ctx, now) })
	return func() {
		cancel()
		wg.Wait()
	}, nil
}
