package download

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/idna"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

// A Guard sees every request made for one source, redirects included, and holds it to [plainhttp.Check].
type Guard struct {
	Next      func() (http.RoundTripper, error)
	Origin    string // the source's own host
	PlainHTTP []string
}

// RoundTrip implements [http.RoundTripper].
func (g Guard) RoundTrip(req *http.Request) (*http.Response, error) {
	next, err := g.Next()
	if err == nil {
		err = g.Check(req.URL)
	}
	if err == nil {
		return next.RoundTrip(req)
	}
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, fmt.Errorf("%w: %w", ErrRefused, err)
}

// Check returns why a request for u would be refused.
func (g Guard) Check(u *url.URL) error {
	switch err := plainhttp.Check(u, g.Origin, g.PlainHTTP); {
	case errors.Is(err, plainhttp.ErrLocal):
		return fmt.Errorf("%s %w %s", g.Origin, err, Printable(u.Host))
	case err != nil:
		return fmt.Errorf("%w for %s", err, Printable(u.Host))
	}
	return nil
}

// A Login is a user with a password, or else a bearer token, or nothing.
type Login struct {
	User  *url.Userinfo
	Token string
}

// Sign puts the login into a request's header.
func (l Login) Sign(req *http.Request) {
	if l.User != nil {
		password, _ := l.User.Password()
		req.SetBasicAuth(l.User.Username(), password)
	} else if l.Token != "" {
		req.Header.Set("Authorization", "Bearer "+l.Token)
	}
}

// A Signer signs the requests to some hosts, and to no other.
type Signer struct {
	Next  http.RoundTripper
	Hosts []string // as [NormalHost] spells them
	// Login is called once, when it is first needed.
	Login func(context.Context) (Login, error)

	once  sync.Once
	login Login
	err   error
}

// RoundTrip implements [http.RoundTripper].
func (s *Signer) RoundTrip(req *http.Request) (*http.Response, error) {
	if host, ok := NormalHost(req.URL.Host); !ok || !slices.Contains(s.Hosts, host) {
		return s.Next.RoundTrip(req)
	}
	s.once.Do(func() { s.login, s.err = s.Login(req.Context()) })
	if s.err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRefused, s.err)
	}
	req = req.Clone(req.Context())
	s.login.Sign(req)
	return s.Next.RoundTrip(req)
}

var hostPattern = regexp.MustCompile(`^([a-z0-9_][a-z0-9._-]*|\[[0-9a-f:.]+\])(:[0-9]{1,5})?$`)

// NormalHost returns the form of HOST[:PORT] that is compared and dialled.
func NormalHost(host string) (string, bool) {
	if len(host) > 1024 {
		return "", false
	}
	host = strings.TrimSuffix(strings.ToLower(host), ":443")
	if name, _, _ := strings.Cut(host, ":"); !hostPattern.MatchString(host) {
		ascii, err := idna.Lookup.ToASCII(name)
		if err != nil {
			return "", false
		}
		host = ascii + host[len(name):]
	}
	return host, len(host) <= 253+len(":65535") && hostPattern.MatchString(host)
}
