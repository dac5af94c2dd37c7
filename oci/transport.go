package oci

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

const (
	attempts      = 4
	firstPause    = 200 * time.Millisecond
	maxRetryAfter = 30 * time.Second
	stallTimeout  = time.Minute
)

var errPlainHTTP = errors.New("plain HTTP is not allowed")

func baseTransport(o Options) (http.RoundTripper, error) {
	if o.Transport != nil {
		return o.Transport, nil
	}
	var roots *x509.CertPool
	if len(o.CAFiles) > 0 {
		if roots, _ = x509.SystemCertPool(); roots == nil {
			roots = x509.NewCertPool()
		}
	}
	for _, file := range o.CAFiles {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("reading the certificate authority: %w", err)
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", file)
		}
	}
	return &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:   30 * time.Second,
		ResponseHeaderTimeout: 2 * time.Minute,
		IdleConnTimeout:       90 * time.Second,
		MaxIdleConnsPerHost:   16,
		ForceAttemptHTTP2:     true,
		DisableCompression:    true,
	}, nil
}

// guard sees every request made for one registry, redirects and token requests
// included. go-containerregistry would fall back to plain HTTP, credentials and
// all, for any private address.
type guard struct {
	next      http.RoundTripper
	registry  string
	plainHTTP []string
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	host := req.URL.Host
	address, _ := netip.ParseAddr(req.URL.Hostname())
	address = address.Unmap()
	internal := plainhttp.Loopback(host) || address.IsLinkLocalUnicast() || address.IsUnspecified()
	var err error
	switch {
	case plainhttp.Listed(host, g.plainHTTP), plainhttp.Loopback(host) && plainhttp.Loopback(g.registry):
	case internal && !strings.EqualFold(host, g.registry):
		err = fmt.Errorf("the registry points to the local address %s", host)
	case req.URL.Scheme != "https":
		err = fmt.Errorf("%w for %s; allow it with --plain-http %[2]s", errPlainHTTP, host)
	}
	if err == nil {
		return g.next.RoundTrip(req)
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
		if err := sleep(req.Context(), wait); err != nil {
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

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
