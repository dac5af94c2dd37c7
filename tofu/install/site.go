package install

import (
	"context"
	"errors"
	"net/url"
	"os"

	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/internal/download"
)

// site signs in with the password in base, or else with the token of the first of hosts.
// Those go to hosts and to no other. By default that is base's host.
func (i *Installer) site(c *config, base *url.URL, hosts ...string) download.Site {
	if hosts == nil {
		own, _ := download.NormalHost(base.Host)
		hosts = []string{own}
	}
	signer := &download.Signer{Next: i.guard(base.Host), Hosts: hosts, Login: func(ctx context.Context) (download.Login, error) {
		if base.User != nil {
			return download.Login{User: base.User}, nil
		}
		token, err := c.Token(ctx, hosts[0])
		return download.Login{Token: token}, err
	}}
	return download.Site{Transport: signer, Advice: cliconfig.Advice(hosts[0])}
}

func (i *Installer) guard(origin string) download.Guard {
	return download.Guard{Next: i.transport, Origin: origin, PlainHTTP: i.o.PlainHTTP}
}

// saver returns what writes the archive at u to an empty file.
func saver(s download.Site, u *url.URL) func(context.Context, *os.File) error {
	return func(ctx context.Context, file *os.File) error {
		return s.Get(ctx, u, packageLimits().ArchiveBytes(), func(a download.Answer) error { return a.SaveTo(file) })
	}
}

// parseBase reads the URL of a mirror. It may hold a password, so errors do not quote it.
func parseBase(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, errors.New("a mirror's URL must have the form https://HOST/PATH")
	}
	return base, nil
}
