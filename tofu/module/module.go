// Package module gets an OpenTofu module's files, by digest, and reads what it declares.
//
// A module comes from an OCI registry, from git, or from a snapshot that [Pack]
// made of a directory. A [Fetcher] puts each in a cache and returns a [Ref]
// that names exactly the same files again.
package module

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// A Ref names a module.
type Ref struct {
	// Source is oci://HOST/REPOSITORY[//DIR], git::URL[//DIR][?ref=REF], or a
	// path, which only labels the snapshot that Digest names.
	Source string `json:"source"`
	// Tag, Digest and Version (a constraint on tags) choose among a registry's
	// artifacts. With none, the tag is "latest". Give at most one, except that
	// a Tag beside a Digest is a label for it. For git, Tag and Version stand
	// in for ?ref, and Digest is checked.
	Tag     string `json:"tag,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Version string `json:"version,omitempty"`
	// Tenant is who asks. The cache serves a tenant only what it could fetch itself.
	Tenant string `json:"tenant,omitempty"`
	// PullSecret is a Secret's data: ".dockerconfigjson", or "username" and
	// "password". For git it is "username" and "password", or "identity" and "known_hosts".
	PullSecret map[string][]byte `json:"-"`
}

// A Module is a module's files in the cache. They stay there for as long as the
// pointer that [Fetcher.Fetch] returned is reachable, and ten minutes more.
type Module struct {
	// Root is the unpacked tree. Treat it as read-only.
	Root string
	// Dir is the root module's directory as a slash path from Root; "." for Root itself.
	Dir string
	// Digest is the snapshot's digest, the OCI manifest's, or for git a digest
	// of the module's own files, which other changes to the repository leave alone.
	Digest string
	// Revision is the tag or the commit, for people.
	Revision string
	// Pinned fetches exactly these files again. It holds no PullSecret.
	Pinned Ref
	// Declared is shared between callers. Treat it as read-only.
	Declared Declarations
}

// The errors that a caller can tell apart with [errors.Is], beside those of package oci.
var (
	// ErrTooLarge is for a module that is past its limits.
	ErrTooLarge = unpack.ErrTooLarge
	// ErrGitDenied is for a repository that refuses the credentials, or does not exist.
	ErrGitDenied = gitremote.ErrDenied
	// ErrGitUnreachable is for one that does not answer.
	ErrGitUnreachable = gitremote.ErrUnreachable
)

// IsLocal reports whether source is a path on disk rather than an address.
func IsLocal(source string) bool {
	if strings.HasPrefix(source, ".") || path.IsAbs(source) || filepath.IsAbs(source) {
		return true
	}
	return source != "" && !strings.Contains(source, ":")
}

// splitDir splits "root//dir". Without a "//", dir is empty.
func splitDir(source string) (root, dir string) {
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
