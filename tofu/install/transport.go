package install

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

var errRefused = errors.New("refused")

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
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     30 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
	}, nil
}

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
	address, _ := netip.ParseAddr(u.Hostname())
	address = address.Unmap()
	local := plainhttp.Loopback(u.Host) || address.IsLinkLocalUnicast() || address.IsUnspecified()
	switch {
	case plainhttp.Listed(u.Host, g.installer.o.PlainHTTP), plainhttp.Loopback(u.Host) && plainhttp.Loopback(g.origin):
	case local && !strings.EqualFold(u.Host, g.origin):
		return fmt.Errorf("%s points to the local address %s", g.origin, printable(u.Host))
	case u.Scheme != "https":
		return fmt.Errorf("plain HTTP is not allowed for %s", printable(u.Host))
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
