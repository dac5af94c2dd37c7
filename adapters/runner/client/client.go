// Package client calls the API of a nigari server.
//
// It speaks TLS to all but loopback, always checks certificates, and follows no redirect.
// A read is tried again up to three times after a network fault, a 429 or a 5xx. A change is
// repeated only after workspace_busy, which means that nothing was done. An answer may have
// 32 MiB; states and logs are streamed, and may be longer. No error or log record holds a
// token or a body, and a refusal is a [*Problem].
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/trust"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// Options configure a [Client].
type Options struct {
	// Token gives the bearer token. It is asked for each request, retries included.
	Token auth.TokenSource
	// IDToken gives a CI job's OIDC identity, such as [oidc.JobSource]. Unless it returns
	// [auth.ErrNoToken], it is exchanged for a session, and Token is ignored.
	IDToken auth.TokenSource
	// SessionDir is [oidc.SessionOptions.Dir].
	SessionDir string
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string
	// BusyTimeout is how long a change is repeated while its Workspace is busy. Zero is not at all.
	BusyTimeout time.Duration
	// PollInterval is the least time between two questions about an operation. The server
	// holds each until it has news, so the default, 50 ms, costs little.
	PollInterval time.Duration
	UserAgent    string
	// Logger is warned, once, of each Deprecation and Sunset header. It is also told when [Client.Do] waits.
	Logger *slog.Logger
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	base    string
	token   auth.TokenSource
	http    *http.Client
	warned  sync.Map
}

// New returns a client of the server at a URL, which may have a path. It makes no request.
// No error repeats the URL, which may hold a password by mistake.
func New(server string, o Options) (*Client, error) {
	base, err := checkURL(server)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.CAFile != "" {
		if config.RootCAs, err = trust.Roots(o.CAFile); err != nil {
			return nil, err
		}
	}
	o.PollInterval = cmp.Or(o.PollInterval, 50*time.Millisecond)
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	transport := &http.Transport{
		DialContext:     (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: 30 * time.Second, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 32, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 64 << 10,
	}
	if strings.HasPrefix(base, "https:") { // a proxy would read a plain request's token
		transport.Proxy = http.ProxyFromEnvironment
	}
	c := &Client{options: o, base: base, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var job auth.TokenSource
	if o.IDToken != nil {
		job = oidc.SessionSource(o.IDToken, c.exchange, oidc.SessionOptions{Dir: o.SessionDir, Server: base})
	}
	c.token = auth.PreferJob(job, o.Token)
	return c, nil
}

// Close closes the idle connections.
func (c *Client) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

func checkURL(server string) (string, error) {
	u, err := url.Parse(server)
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http":
		return "", errors.New("the server's URL must look like https://HOST[:PORT]")
	case u.User != nil:
		return "", errors.New("the server's URL must have no user or password: the token is given apart")
	case strings.ContainsAny(server, "?#"):
		return "", errors.New("the server's URL must have no query or fragment")
	case u.Scheme == "http" && !plainhttp.Loopback(u.Host):
		return "", errors.New("the server's URL must be https: plain http would expose the token, and is only for loopback")
	}
	return strings.TrimRight(u.String(), "/"), nil
}

func (c *Client) exchange(ctx context.Context, idToken string) (auth.Session, error) {
	return fetch[auth.Session](ctx, c, request{method: http.MethodPost, path: "/oidc/session", token: auth.StaticToken(idToken)})
}

// Whoami returns the caller, and what it may do.
func (c *Client) Whoami(ctx context.Context) (auth.Principal, error) {
	who, err := fetch[api.Whoami](ctx, c, request{path: "/whoami"})
	return who.Principal, err
}
