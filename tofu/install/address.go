package install

import (
	"fmt"
	"slices"
	"strings"

	tfaddr "github.com/hashicorp/terraform-registry-address"

	"github.com/nigari-dev/nigari/internal/download"
)

const defaultHost = "registry.opentofu.org"

// An Address names a provider, in lower case.
type Address struct {
	Host      string // HOST or HOST:PORT
	Namespace string
	Type      string
}

// ParseAddress reads [[HOST/]NAMESPACE/]TYPE. As for OpenTofu, the defaults
// are registry.opentofu.org and hashicorp.
func ParseAddress(source string) (Address, error) {
	a, ok := splitAddress(source)
	if !ok || a.Host == "*" || !validName(a.Namespace) || !validName(a.Type) {
		return Address{}, fmt.Errorf("%.200q is not a provider's address, such as hashicorp/random or HOST/NAMESPACE/TYPE", source)
	}
	if short, ok := strings.CutPrefix(a.Type, "terraform-provider-"); ok {
		return Address{}, fmt.Errorf("%q names a repository; the provider's type is %q", source, short)
	}
	return a, nil
}

// String returns HOST/NAMESPACE/TYPE, as lock files spell it.
func (a Address) String() string { return a.Host + "/" + a.Namespace + "/" + a.Type }

// splitAddress checks only the host, which may be "*".
func splitAddress(source string) (a Address, ok bool) {
	parts := strings.SplitN(strings.ToLower(source), "/", 4)
	if len(parts) > 3 {
		return a, false
	}
	parts = append([]string{defaultHost, "hashicorp"}[:3-len(parts)], parts...)
	a, ok = Address{parts[0], parts[1], parts[2]}, true
	if a.Host != "*" {
		a.Host, ok = download.NormalHost(a.Host)
	}
	return a, ok
}

func validName(name string) bool {
	if len(name) > 128 {
		return false
	}
	_, err := tfaddr.ParseProviderPart(name)
	return err == nil
}

// patterns are addresses whose last parts may be "*".
type patterns []Address

func parsePattern(text string) (Address, error) {
	a, ok := splitAddress(text)
	parts := []string{a.Host, a.Namespace, a.Type}
	for n := 1; n < len(parts); n++ {
		ok = ok && (parts[n] == "*" || parts[n-1] != "*" && validName(parts[n]))
	}
	if !ok || !strings.Contains(text, "/") {
		return a, fmt.Errorf("%.200q is not a pattern such as hashicorp/*, HOST/*/* or */*/*", text)
	}
	return a, nil
}

func (ps patterns) match(a Address) bool {
	return slices.ContainsFunc(ps, func(p Address) bool {
		return (p.Host == "*" || p.Host == a.Host) && (p.Namespace == "*" || p.Namespace == a.Namespace) && (p.Type == "*" || p.Type == a.Type)
	})
}
