// Package oci pushes OpenTofu modules to OCI registries, and pulls, verifies and caches them.
//
// It pushes the layout that OpenTofu itself reads. It pulls that one, Flux's and
// those of oras, also through an index. Nothing in an artifact is trusted: every
// byte is checked against its digest, and unpacking is confined and bounded.
package oci

import (
	"net/http"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/grant"
	"github.com/nigari-dev/nigari/internal/trust"
)

// Options configure a [Client]. The zero value pushes and pulls anonymously.
type Options struct {
	// CacheDir is where [Client.Fetch] keeps artifacts. Processes may share it.
	CacheDir string
	// CacheBytes is the size past which unused artifacts are evicted; 0 means 5 GiB.
	CacheBytes int64
	Limits     Limits
	// DockerConfig lets the user's Docker or Podman configuration, and the
	// credential helpers that it names, supply what no pull secret does. They are found
	// by this process's own environment. Leave it off in a server, where it would lend the machine's access to every tenant.
	DockerConfig bool
	// CAFiles hold PEM certificates to trust beside the system's.
	CAFiles []string
	// PlainHTTP names the hosts, as HOST or HOST:PORT, that may do without TLS. Loopback always may.
	PlainHTTP []string
	// Transport replaces the HTTP transport, and with it CAFiles. The default
	// follows HTTPS_PROXY and NO_PROXY, as that of net/http does.
	Transport http.RoundTripper
	// TagAge is how long a registry's answer about a tag, or about access, is
	// reused. With 0 no answer is older than its question; concurrent questions
	// still share requests.
	TagAge time.Duration
	// Progress hears of a transfer at its start, at its end, and about ten times
	// a second between. Concurrent transfers call it concurrently.
	Progress func(Progress)
}

// Limits bound an artifact's files. A zero field means its default.
type Limits struct {
	Bytes int64 // the size of all files together; 1 GiB
	Files int   // files, links and directories; 100,000
	Depth int   // the segments of a path; 64
}

// A Client talks to registries. It is safe for concurrent use.
type Client struct {
	*shared
	tenant string
	secret map[string][]byte
}

// shared is what a Client has in common with those that [Client.As] makes of it.
type shared struct {
	options   Options
	transport func() (http.RoundTripper, error)
	gate      grant.Gate
	sessions  coalesce.Group[question, *http.Client]
	digests   coalesce.Group[question, string]
	tags      coalesce.Group[question, []string]
}

// question is what must be equal for two callers to share an answer.
type question struct{ repository, credentials, about string }

// NewClient returns a Client. It touches nothing until it is used.
func NewClient(o Options) *Client {
	return &Client{shared: &shared{
		options:   o,
		transport: sync.OnceValues(func() (http.RoundTripper, error) { return trust.Transport(o.Transport, o.CAFiles) }),
		gate:      grant.Gate{Cache: &dircache.Cache{Dir: o.CacheDir, MaxBytes: o.CacheBytes}},
	}}
}

// As returns a Client that acts for a tenant and shares c's cache and connections.
//
// secret is a pull secret's data, or nil. It has the key ".dockerconfigjson",
// or "username" and "password". Credential helpers that it names are not run.
func (c *Client) As(tenant string, secret map[string][]byte) *Client {
	return &Client{shared: c.shared, tenant: tenant, secret: secret}
}
