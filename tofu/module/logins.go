package module

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/modsource"
)

// lends reports whether this machine's own credentials may be used to read a URL.
func (r *retrieval) lends(url string) bool { return r.ref.Lends != nil && r.ref.Lends(url) }

// credentials is equal only for retrievals that sign in alike. It holds secrets.
func (r *retrieval) credentials() string {
	lent := r.lends(r.ownURL())
	if r.secret.Data == nil && !lent {
		return ""
	}
	return fmt.Sprintf("%t %q %q", lent, r.secret.Hosts, r.secret.Data)
}

// ownURL is the source as allow.urls names it.
func (r *retrieval) ownURL() string {
	switch r.root.Kind {
	case modsource.Bucket:
		return r.root.Object.URL().String()
	case modsource.Web:
		return bare(r.root.URL)
	}
	return r.root.Base
}

func bare(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
}

func (r *retrieval) guard() download.Guard {
	guard := download.Guard{Next: r.transport, Origin: r.root.Host, PlainHTTP: r.options.PlainHTTP}
	if r.root.Kind == modsource.Registry {
		if named, _ := r.namedService(); named != nil { // The user's own choice may be a local address.
			guard.Origin = named.Host
		}
	}
	return guard
}

// registrySite sends the registry's token to its host and to that of its service.
func (r *retrieval) registrySite(serviceHost string) download.Site {
	serviceHost, _ = download.NormalHost(serviceHost)
	signer := &download.Signer{Next: r.guard(), Hosts: []string{r.root.Host, serviceHost}}
	switch withheld := r.secret.Withheld(r.root.Host); {
	case r.secret.IsFor(r.root.Host):
		signer.Login = func(context.Context) (download.Login, error) { return download.Login{Token: r.secret.Token()}, nil }
		return download.Site{Transport: signer, Advice: "check the pull secret's token"}
	case r.lends(r.root.Base):
		signer.Login = r.ownToken
		return download.Site{Transport: signer, Advice: "run `tofu login " + r.root.Host + "`, give a pullSecretRef, or " + cliconfig.Advice(r.root.Host) + withheld}
	default:
		return download.Site{Transport: signer.Next, Advice: "give a pullSecretRef with a token, or have an admin add " + r.root.Base + " to allow.urls, which lends the server's" + withheld}
	}
}

func (r *retrieval) ownToken(ctx context.Context) (download.Login, error) {
	config, err := r.cliConfig()
	if err != nil {
		return download.Login{}, err
	}
	token, err := config.Token(ctx, r.root.Host)
	return download.Login{Token: token}, err
}

// site is the way to an archive or a page.
func (r *retrieval) site(at *location) download.Site {
	if at.service != "" {
		return r.registrySite(at.service)
	}
	return download.Site{Transport: webSigner{r, r.guard()}, Advice: "check the pullSecretRef, or the host's entry in .netrc" + r.secret.Withheld(at.Host)}
}

// webSigner chooses the credentials anew for each request, and so for each redirect.
type webSigner struct {
	*retrieval
	next http.RoundTripper
}

func (s webSigner) RoundTrip(req *http.Request) (*http.Response, error) {
	var login download.Login
	switch host, _ := download.NormalHost(req.URL.Host); {
	case req.URL.User != nil: // A registry has put it there.
		login.User = req.URL.User
	case s.root.Kind == modsource.Registry && host == s.root.Host && s.secret.IsFor(host):
		login.Token = s.secret.Token()
	case s.secret.IsFor(host):
		login = s.secret.Login()
	case s.lends(bare(req.URL)):
		login.User = netrcUser(s.options.Env, req.URL)
	}
	req = req.Clone(req.Context())
	login.Sign(req)
	return s.next.RoundTrip(req)
}
