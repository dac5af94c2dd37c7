package install

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

var errRefused = errors.New("refused")

// guard sees every request made for one source, redirects included.
type guard struct {
	installer *Installer
	origin    string // the source's own host
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	next, err := g.installer.transport()
	if err == nil {
		err = g.check(req.URL)
	}
	if err == nil {
		return next.RoundTrip(req)
	}
	if req.Body != nil {
		_ = req.Body.Close()
	}
	return nil, fmt.Errorf("%w: %w", errRefused, err)
}

func (g guard) check(u *url.URL) error {
	switch err := plainhttp.Check(u, g.origin, g.installer.o.PlainHTTP); {
	case errors.Is(err, plainhttp.ErrLocal):
		return fmt.Errorf("%s %w %s", g.origin, err, printable(u.Host))
	case err != nil:
		return fmt.Errorf("%w for %s", err, printable(u.Host))
	}
	return nil
}

// parseBase reads the URL of a mirror. It may hold a password, so errors do not quote it.
func parseBase(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("a mirror's URL must have the form https://HOST/PATH")
	}
	return base, nil
}

// shown is a URL without its password and its query, which may be signed.
func shown(u *url.URL) string {
	return printable((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String())
}
