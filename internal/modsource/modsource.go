// Package modsource reads a module's source in each form that OpenTofu takes, and tfr://.
//
// Its errors quote no part of a source that could be a credential.
package modsource

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/download"
)

// maxBytes bounds a source. A signed URL takes up to a few thousand.
const maxBytes = 16 << 10

// Kind is the way in which a module is fetched.
type Kind int

// The kinds.
const (
	Path     Kind = iota // a directory
	OCI                  // an artifact in an OCI registry
	Git                  // a repository
	Registry             // a module in a module registry
	Web                  // an archive at a URL, or a page that names another source
	Bucket               // an archive in S3 or Google Cloud Storage, or the objects below a prefix
)

// An Address is a parsed source.
type Address struct {
	Kind Kind
	// Host is whom a request goes to, as [download.NormalHost] spells it. It is empty for
	// what lies on this machine.
	Host string
	// Base is the source in its explicit form, without Dir and Query: "git::https://github.com/a/b.git".
	Base string
	// Dir is the module's directory within what is fetched; empty for its top.
	Dir   string
	Query string

	// Package is NAMESPACE/NAME/SYSTEM, and Version the constraint in the source, for a Registry.
	Package, Version string
	// URL is what to request, for the Web and for a Bucket.
	URL *url.URL
	// Format is how an archive is packed, such as "zip" or "tar.gz"; empty if the source names no archive.
	Format string
	// Checksum is that of the archive's bytes, if the source gives one.
	Checksum Checksum
	Object   Object
}

// MayBePath reports whether a source could name a directory. So can "acme/vpc/aws" and
// "github.com/acme/vpc", which [Parse] reads as addresses.
func MayBePath(source string) bool {
	return spellsPath(source) || !strings.Contains(source, ":")
}

func spellsPath(source string) bool {
	return strings.HasPrefix(source, ".") || path.IsAbs(source) || filepath.IsAbs(source)
}

// IsShorthand reports whether a source is both a possible path and an address.
func IsShorthand(source string) bool {
	a, err := Parse(source)
	return err == nil && a.Kind != Path && MayBePath(source)
}

// IsSnapshot reports whether a module is a directory's snapshot. Whoever finds a directory by a
// shorthand's name gives its digest, and so decides that for all who come later.
func IsSnapshot(source, digest string) bool {
	return source != "" && MayBePath(source) && (digest != "" || !IsShorthand(source))
}

// IsFolder reports whether a source that is written in dir means a directory of this machine.
// A shorthand does if that directory exists. So does a registry's address with no version whose
// first name is a directory, since a slip in "modules/net/prod" must not run a stranger's module.
func IsFolder(dir, source string, hasVersion bool) bool {
	if !IsShorthand(source) {
		return source != "" && MayBePath(source)
	}
	root, _ := SplitDir(source)
	if a, _ := Parse(source); a.Kind == Registry && !hasVersion {
		root, _, _ = strings.Cut(root, "/")
	}
	info, err := os.Stat(filepath.Join(dir, root))
	return err == nil && info.IsDir()
}

// Parse reads a source. One that is no address and could be a path is a Path.
func Parse(source string) (Address, error) {
	if source == "" {
		return Address{}, errUnknown
	}
	if spellsPath(source) {
		return Address{Kind: Path, Base: source}, nil
	}
	a, err := parseAddress(source)
	if err != nil && MayBePath(source) {
		return Address{Kind: Path, Base: source}, nil
	}
	return a, err
}

var errUnknown = errors.New("a source is a directory, NAMESPACE/NAME/SYSTEM, oci://HOST/REPOSITORY, git::URL, an archive's https:// URL, s3::URL or gcs::URL")

func parseAddress(source string) (Address, error) {
	if len(source) > maxBytes {
		return Address{}, fmt.Errorf("a source has at most %d bytes", maxBytes)
	}
	if a, err := parseRegistry(source); err == nil {
		return a, nil
	}
	var a Address
	source, a.Query, _ = strings.Cut(source, "?")
	getter, rest, forced := strings.Cut(source, "::")
	if !forced || strings.ContainsAny(getter, ":/[") {
		getter, rest = "", source
	}
	rest, a.Dir = SplitDir(rest)
	if getter != "git" || MayBePath(rest) {
		implied, expanded, dir := expand(rest)
		if getter == "" {
			getter = implied
		}
		rest, a.Dir = expanded, path.Join(dir, a.Dir)
	}
	if a.Dir == "." {
		a.Dir = ""
	}
	var err error
	switch getter {
	case "oci":
		host, _, _ := strings.Cut(strings.TrimPrefix(rest, "oci://"), "/")
		a.Kind, a.Base, a.Host = OCI, rest, normal(host)
		return a, nil // Package oci explains what is wrong with it,
	case "git":
		a.Kind, a.Base, a.Host = Git, "git::"+rest, gitHost(rest)
		return a, nil // and gitremote with this.
	case "tfr":
		err = a.readTFR(rest)
	case "http", "https":
		err = a.readWeb(rest)
	case "s3", "gcs":
		err = a.readBucket(getter, rest)
	case "gs":
		err = errGCS
	case "hg":
		err = errors.New("nigari does not fetch from Mercurial; use a checkout's directory, or an archive")
	case "file":
		err = errors.New("a source is no file:// URL; name a directory by its path, such as ./network")
	default:
		err = errUnknown
	}
	if err == nil && a.Dir != "" && !filepath.IsLocal(a.Dir) {
		err = fmt.Errorf("the directory %.80q lies outside the module's package", a.Dir)
	}
	return a, err
}

// expand spells out a shorthand, and names the getter that it implies. dir is a directory that it names without a "//".
func expand(source string) (getter, expanded, dir string) {
	if scheme, _, ok := strings.Cut(source, "://"); ok {
		return strings.ToLower(scheme), source, ""
	}
	parts := strings.SplitN(source, "/", 4)
	userAndHost, repository, isSSH := strings.Cut(source, ":")
	switch host := parts[0]; {
	case (host == "github.com" || host == "bitbucket.org") && len(parts) > 2 && parts[1] != "" && parts[2] != "":
		return "git", "https://" + strings.TrimSuffix(strings.Join(parts[:3], "/"), ".git") + ".git", strings.Join(parts[3:], "")
	case isSSH && strings.HasPrefix(source, "git@"):
		return "git", "ssh://" + userAndHost + "/" + strings.TrimPrefix(repository, "/"), ""
	case strings.HasSuffix(host, ".googleapis.com"):
		return "gcs", "https://" + source, ""
	case strings.HasSuffix(host, ".amazonaws.com"):
		return "s3", "https://" + source, ""
	}
	return "", source, ""
}

func gitHost(address string) string {
	if !strings.Contains(address, "://") {
		host, _, isSSH := strings.Cut(address, ":")
		if !isSSH || filepath.IsAbs(address) {
			return ""
		}
		return normal(host[strings.LastIndex(host, "@")+1:])
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "file" {
		return ""
	}
	return normal(u.Host)
}

// normal is empty for what is no host.
func normal(host string) string {
	if host, ok := download.NormalHost(host); ok {
		return host
	}
	return ""
}

// SplitDir splits "root//dir". Without a "//", dir is empty.
func SplitDir(source string) (root, dir string) {
	start := 1 // A leading "//" belongs to the path.
	if i := strings.Index(source, "://"); i >= 0 {
		start = i + len("://") + 1
	}
	if start < len(source) {
		if before, after, found := strings.Cut(source[start:], "//"); found {
			return source[:start] + before, path.Clean("./" + after)
		}
	}
	return source, ""
}

// String returns the source in its explicit form, which no directory's name could be.
func (a Address) String() string {
	source := a.Base
	if a.Dir != "" {
		source += "//" + a.Dir
	}
	if a.Query != "" {
		source += "?" + a.Query
	}
	return source
}

// HoldsPassword reports whether the URL of a Web source or a Bucket has a credential
// that outlasts it, as a signature does not.
func (a Address) HoldsPassword() bool {
	return a.URL != nil && (a.URL.User != nil || a.Kind == Bucket && strings.Contains(a.Query, "aws_access_"))
}

// ErrPassword refuses a source that [Address.HoldsPassword].
var ErrPassword = errors.New("a source holds no password or key, since it is stored and shown; use a pullSecretRef")
