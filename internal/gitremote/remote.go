// Package gitremote reads the files of a commit from a repository, through the git program.
//
// It checks nothing out, so no hook, filter or attribute acts on the files, and
// it hands git a credential only in its environment or in a private file.
package gitremote

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/internal/plainhttp"
)

var (
	scpPattern  = regexp.MustCompile(`^(?:(\w[\w.-]*)@)?(\w[\w.-]+):([^:-].*)$`)
	hostPattern = regexp.MustCompile(`^(\w[\w.-]*|\[[0-9a-fA-F:.]+\])(:\d+)?$`)
	userPattern = regexp.MustCompile(`^(\w[\w.@+-]*)?$`)
)

// Options say what git may do, and with what.
type Options struct {
	Env        []string // git's environment, of which it gets little without UserConfig
	UserConfig bool     // use the user's configuration, credential helpers and SSH keys
	Local      bool     // allow repositories on this machine's disk
	PlainHTTP  []string // hosts that may do without TLS, beside loopback
	CAFiles    []string
	// Secret has "username" and "password", or "identity" and "known_hosts".
	Secret map[string][]byte
}

// A Remote is a repository and the way to reach it.
type Remote struct {
	// URL holds no credentials.
	URL string

	options            Options
	scheme, host, user string
}

// Open checks an address against the options. It starts nothing.
func Open(address string, o Options) (*Remote, error) {
	r := &Remote{URL: address, options: o}
	if err := r.parse(); err != nil {
		return nil, err
	}
	switch r.scheme {
	case "https", "ssh":
	case "http", "git":
		if !plainhttp.Loopback(r.host) && !plainhttp.Listed(r.host, o.PlainHTTP) {
			return nil, fmt.Errorf("%s:// is not encrypted; use https, or allow it with --plain-http %s", r.scheme, r.host)
		}
	case "file":
		if !o.Local {
			return nil, errors.New("a repository on this machine's disk is not read here; use https or ssh")
		}
	default:
		return nil, fmt.Errorf("git sources use https or ssh, not %.20q", r.scheme)
	}
	return r, r.checkSecret()
}

func (r *Remote) parse() error {
	invalid := errors.New("a git source is git::https://HOST/PATH, git::ssh://USER@HOST/PATH or git::USER@HOST:PATH")
	switch {
	case strings.HasPrefix(r.URL, "-"), strings.ContainsFunc(r.URL, unicode.IsControl):
		return invalid
	case filepath.IsAbs(r.URL):
		r.scheme = "file"
		return nil
	case !strings.Contains(r.URL, "://"):
		match := scpPattern.FindStringSubmatch(r.URL)
		if match == nil {
			return invalid
		}
		r.scheme, r.host = "ssh", match[2]
		return nil
	}
	u, err := url.Parse(r.URL)
	if err != nil || u.Opaque != "" {
		return invalid
	}
	if _, has := u.User.Password(); has {
		return errors.New("a source holds no password, since it is stored and shown; use a pullSecretRef")
	}
	r.scheme, r.host, r.user = u.Scheme, u.Host, u.User.Username()
	if r.scheme != "file" && (!hostPattern.MatchString(r.host) || !userPattern.MatchString(r.user)) {
		return invalid
	}
	if r.scheme != "ssh" {
		u.User = nil // Some put a token there.
	}
	r.URL = u.String()
	return nil
}

func (r *Remote) checkSecret() error {
	if r.options.Secret == nil {
		return nil
	}
	keys := slices.Sorted(maps.Keys(r.options.Secret))
	switch {
	case r.scheme == "ssh" && r.secret("identity") == "":
		return fmt.Errorf("a pull secret for ssh needs identity and known_hosts; this one has the keys %q", keys)
	case r.scheme != "ssh" && r.secret("password") == "":
		return fmt.Errorf("a pull secret for git needs username and password; this one has the keys %q", keys)
	case strings.ContainsFunc(r.secret("username")+r.secret("password"), unicode.IsControl):
		return errors.New("the pull secret's username or password holds a control character")
	}
	return nil
}

func (r *Remote) secret(key string) string {
	return string(bytes.TrimRight(r.options.Secret[key], "\r\n"))
}

// Credentials is equal only for remotes that sign in alike. It holds secrets.
func (r *Remote) Credentials() string {
	if r.options.Secret == nil && !r.options.UserConfig {
		return ""
	}
	return fmt.Sprintf("%t %q %q", r.options.UserConfig, r.user, r.options.Secret)
}
