// Package plainhttp decides which hosts may be spoken to without TLS.
package plainhttp

import (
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

func hostname(host string) string { return (&url.URL{Host: host}).Hostname() }
