package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/nigari-dev/nigari/internal/httpretry"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/sleep"
)

const stallTimeout = time.Minute

// guard sees every request made for one registry, redirects and token requests
// included. go-containerregistry would fall back to plain HTTP, credentials and
// all, for any private address.
type guard struct {
	next      http.RoundTripper
	registry  string
	plainHTTP []string
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	err := plainhttp.Check(req.URL, g.registry, g.plainHTTP)
	switch {
	case err == nil:
		return g.next.RoundTrip(req)
	case errors.Is(err, plainhttp.ErrLocal):
		err = fmt.Errorf("the registry %w %s", err, req.URL.Host)
	default:
		err = fmt.Errorf("%w for %s; allow it with --plain-http %[2]s", err, req.URL.Host)
	}
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, err
}

// retrier repeats a request that met a busy registry or a broken connection.
type retrier struct{ next http.RoundTripper }

func (r retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.GetBody != nil {
		defer req.Body.Close()
	}
	for attempt := 1; ; attempt++ {
		resp, err := r.send(req)
		passing, retryAfter := httpretry.Broken(err), ""
		if err == nil {
			passing, retryAfter = httpretry.Busy(resp.StatusCode), resp.Header.Get("Retry-After")
		}
		wait, again := httpretry.Pause(attempt, retryAfter)
		if !passing || !again {
			return resp, err
		}
		if err == nil {
			_ = resp.Body.Close()
		}
		if err := sleep.For(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

// send takes a fresh body each time, since a caller that renews a token resends a spent one.
func (r retrier) send(req *http.Request) (resp *http.Response, err error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	fresh := req.Clone(ctx)
	if req.GetBody != nil {
		fresh.Body, err = req.GetBody()
	}
	if err == nil {
		resp, err = r.next.RoundTrip(fresh)
	}
	if err != nil {
		cancel(nil)
		return nil, err
	}
	resp.Body = &watchedBody{resp.Body, cancel}
	return resp, nil
}

// watchedBody ends a response that stalls, however long the whole may take.
type watchedBody struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	timer := time.AfterFunc(stallTimeout, func() { b.cancel(fmt.Errorf("the registry sent nothing for %s", stallTimeout)) })
	defer timer.Stop()
	return b.ReadCloser.Read(p)
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
