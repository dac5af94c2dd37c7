// Package pullsecret reads the Secret that a module's pullSecretRef names, and knows which hosts it is for.
package pullsecret

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/modsource"
)

// The keys of a pull secret, beside "username", "password", "token", "identity" and "known_hosts".
const (
	Hosts        = "hosts"
	DockerConfig = ".dockerconfigjson"
	AccessKeyID  = "aws_access_key_id"
	SecretKey    = "aws_secret_access_key"
	SessionToken = "aws_session_token"
	GoogleKey    = "credentials.json"
)

// A Secret is a pull secret's data, with the hosts that may be sent it. The zero value is none.
type Secret struct {
	Data map[string][]byte
	// Hosts are those that the key "hosts" lists, or else that of the root module's source.
	Hosts []string
}

// New returns the secret of the root module at that address. data may be nil.
func New(data map[string][]byte, root modsource.Address) (Secret, error) {
	s := Secret{Data: data}
	if data == nil {
		return s, nil
	}
	if root.Host != "" && s.Get(Hosts) == "" {
		s.Hosts = append(s.Hosts, root.Host)
	}
	for _, name := range strings.FieldsFunc(s.Get(Hosts), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		host, ok := download.NormalHost(name)
		if !ok {
			return s, errors.New("the pull secret's hosts must be a list of HOST or HOST:PORT, with no scheme and no path")
		}
		if !s.IsFor(host) {
			s.Hosts = append(s.Hosts, host)
		}
		if len(s.Hosts) > maxHosts {
			return s, fmt.Errorf("the pull secret lists over %d hosts", maxHosts)
		}
	}
	return s, nil
}

const maxHosts = 100

// IsFor reports whether a host, as [download.NormalHost] spells it, may be sent the secret.
func (s Secret) IsFor(host string) bool { return slices.Contains(s.Hosts, host) }

// Get returns a value without the mark or the line break that a file may have given it.
func (s Secret) Get(key string) string {
	return strings.TrimRight(strings.TrimPrefix(string(s.Data[key]), "\ufeff"), "\r\n")
}

// Token is what a module registry is sent.
func (s Secret) Token() string { return cmp.Or(s.Get("token"), s.Get("password")) }

// Login is what a web server is sent: the user and password if there is a user, and otherwise the token.
func (s Secret) Login() download.Login {
	if user := s.Get("username"); user != "" {
		return download.Login{User: url.UserPassword(user, cmp.Or(s.Get("password"), s.Get("token")))}
	}
	return download.Login{Token: s.Token()}
}

// For returns the data that a source may be sent, which is nil if the secret is not for it.
// For git a token is a password.
func (s Secret) For(a modsource.Address) map[string][]byte {
	switch {
	case a.Kind == modsource.OCI && s.Data[DockerConfig] != nil: // It names its hosts itself.
		return map[string][]byte{DockerConfig: s.Data[DockerConfig]}
	case !s.IsFor(a.Host):
		return nil
	case a.Kind == modsource.Git && s.Get("password") == "" && s.Get("token") != "":
		data := maps.Clone(s.Data)
		data["password"] = data["token"]
		return data
	}
	return s.Data
}

// Withheld explains, after a failure at a host, that there is a secret and why it was not sent.
func (s Secret) Withheld(host string) string {
	if s.Data == nil || s.Data[DockerConfig] != nil || host == "" || s.IsFor(host) {
		return ""
	}
	return fmt.Sprintf(" (the pull secret is not sent to %s unless its key %q lists it)", host, Hosts)
}

// Lacks explains that the secret has not the keys that a kind of source needs.
func (s Secret) Lacks(kind, needed string) error {
	return fmt.Errorf("a pull secret for %s needs %s; this one has the keys %q", kind, needed, slices.Sorted(maps.Keys(s.Data)))
}
