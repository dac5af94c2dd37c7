// Package webhook tells the operator's receivers of failures, drift and waiting approvals.
//
// Deliveries are signed as Standard Webhooks describes. They are retried from memory, so
// those still pending when the process is killed are lost.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

const (
	attempts = 8
	// backlog bounds the deliveries that are pending for one receiver, and connections those under way.
	backlog     = 10_000
	connections = 8
	minSecret   = 24
)

// Options configure a [Sender].
type Options struct {
	// URLs are the receivers: https, or http on loopback.
	URLs []string
	// Secret signs the deliveries. After "whsec_" it is base64.
	Secret string
	// Pause is the wait before the first retry. Each later one is three times as long.
	// The default is two seconds.
	Pause  time.Duration
	Logger *slog.Logger
	// Done, if set, is told whether each delivery succeeded in the end.
	Done func(delivered bool)
}

// Sender delivers events in the background.
type Sender struct {
	options   Options
	key       []byte
	receivers []receiver
	client    *http.Client
	ctx       context.Context
	abandon   context.CancelFunc
	pending   sync.WaitGroup
}

type receiver struct {
	url           *url.URL
	pending, busy chan struct{}
}

// New checks the options. No error or log repeats a URL, whose path is often a credential.
func New(o Options) (*Sender, error) {
	o.Pause = cmp.Or(o.Pause, 2*time.Second)
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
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
	if len(s.key) < minSecret {
		return nil, fmt.Errorf("the webhook secret must have at least %d bytes", minSecret)
	}
	for i, text := range o.URLs {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || !plainhttp.Loopback(u.Host)) {
			return nil, fmt.Errorf("webhook %d must be an https URL, or an http one on loopback", i+1)
		}
		s.receivers = append(s.receivers, receiver{u, make(chan struct{}, backlog), make(chan struct{}, connections)})
	}
	s.ctx, s.abandon = context.WithCancel(context.Background())
	return s, nil
}

// Send does not block.
func (s *Sender) Send(e Event) {
	for _, r := range s.receivers {
		select {
		case r.pending <- struct{}{}:
			s.pending.Go(func() {
				s.finish(r, e, s.deliver(r, e))
				<-r.pending
			})
		default:
			s.finish(r, e, errors.New("too many deliveries are pending"))
		}
	}
}

// Close waits for the pending deliveries, and gives them up when ctx ends.
func (s *Sender) Close(ctx context.Context) {
	defer context.AfterFunc(ctx, s.abandon)()
	s.pending.Wait()
	s.abandon()
}

func (s *Sender) finish(r receiver, e Event, err error) {
	if err != nil {
		s.options.Logger.Error("a webhook was not delivered", "host", r.url.Host, "type", e.Type, "workspace", e.Workspace, "error", err)
	}
	if s.options.Done != nil {
		s.options.Done(err == nil)
	}
}

func (s *Sender) deliver(r receiver, e Event) error {
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	for attempt, pause := 1, s.options.Pause; ; attempt, pause = attempt+1, 3*pause {
		r.busy <- struct{}{}
		err := s.post(r.url, e.ID, body)
		<-r.busy
		if err == nil || attempt == attempts {
			return err
		}
		select {
		case <-time.After(pause):
		case <-s.ctx.Done():
			return err
		}
	}
}

func (s *Sender) post(to *url.URL, id string, body []byte) error {
	request, err := http.NewRequestWithContext(s.ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL is not usable")
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, s.key)
	fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"nigari"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {now},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
	response, err := s.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // so that the connection can be used again
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}
