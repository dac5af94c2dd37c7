// Package plainhttp decides which hosts may be spoken to without TLS.
package plainhttp

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Loopback reports whether host, which may have a port, is this machine by its name alone.
func Loopback(host string) bool {
	name := hostname(host)
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

// Listed reports whether host is among allowed, where an entry without a port stands for every port.
func Listed(host string, allowed []string) bool {
	return slices.ContainsFunc(allowed, func(entry string) bool {
		return strings.EqualFold(entry, host) || strings.EqualFold(strings.Trim(entry, "[]"), hostname(host))
	})
}

// The refusals of [Check].
var (
	ErrLocal = errors.New("points to the local address")
	ErrPlain = errors.New("plain HTTP is not allowed")
)

// Check refuses a request that is made on behalf of the host origin, redirects included, if it
// lacks TLS or turns from another machine to this one. A host among allowed is never refused.
func Check(u *url.URL, origin string, allowed []string) error {
	address, _ := netip.ParseAddr(u.Hostname())
	address = address.Unmap()
	local := Loopback(u.Host) || address.IsLinkLocalUnicast() || address.IsUnspecified()
	switch {
	case Listed(u.Host, allowed), Loopback(u.Host) && Loopback(origin):
	case local && !strings.EqualFold(u.Host, origin):
		return ErrLocal
	case u.Scheme != "https":
		return ErrPlain
	}
	return nil
}

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }
