package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/sleep"
)

const (
	attempts      = 4
	firstPause    = 200 * time.Millisecond
	maxRetryAfter = 30 * time.Second
	stallTimeout  = time.Minute
)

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
		wait, again := backoff(attempt), broken(err)
		if err == nil {
			again = busy(resp.StatusCode)
			wait = retryAfter(resp.Header.Get("Retry-After"), wait)
		}
		if !again || attempt == attempts || wait > maxRetryAfter {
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

func busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented
}

func broken(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

func backoff(attempt int) time.Duration {
	wait := firstPause << (2 * (attempt - 1))
	return wait/2 + rand.N(wait/2)
}

func retryAfter(header string, otherwise time.Duration) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return otherwise
}
