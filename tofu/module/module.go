// Package module gets an OpenTofu module's files, by digest, and reads what it declares.
//
// A module comes from a module registry, an OCI registry, git, an archive on the web or in
// a bucket, or from a snapshot that [Pack] made of a directory. A [Fetcher] puts each in a
// cache and returns a [Ref] that names exactly the same files again.
package module

import (
	"github.com/nigari-dev/nigari/internal/gitremote"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// A Ref names a module.
type Ref struct {
	// Source is any that OpenTofu takes but Mercurial, or tfr://HOST/NAMESPACE/NAME/SYSTEM, or a
	// path, which only labels the snapshot that Digest names. One that could be either, as
	// "acme/vpc/aws" could, is a path if there is a Digest.
	Source string `json:"source"`
	// Tag, Digest and Version (a constraint on tags) choose among a registry's
	// artifacts. With none, the tag is "latest". Give at most one, except that
	// a Tag beside a Digest is a label for it. For git, Tag and Version stand
	// in for ?ref, and Digest is checked. A module registry takes a Version. Where it or a
	// page leads to git, [Module.Pinned] has the commit in Tag.
	Tag     string `json:"tag,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Version string `json:"version,omitempty"`
	// Tenant is who asks. The cache serves a tenant only what it could fetch itself.
	Tenant string `json:"tenant,omitempty"`
	// PullSecret is a Secret's data: ".dockerconfigjson", or "username" and
	// "password". For git it is "username" and "password", or "identity" and "known_hosts".
	// A module registry takes "token", S3 "aws_access_key_id" and "aws_secret_access_key", and
	// Google Cloud Storage "credentials.json". It is sent to the hosts that its key "hosts"
	// lists, or else to that of Source alone.
	PullSecret map[string][]byte `json:"-"`
	// Lends reports whether this machine's own credentials may read a URL that the pull secret
	// is not for: tfr://HOST/NAMESPACE/NAME/SYSTEM, https://HOST/PATH, s3://BUCKET/KEY or
	// gs://BUCKET/OBJECT. Nil lends none, so that a bucket needs a pull secret.
	Lends func(url string) bool `json:"-"`
	// Given adds to the files that a git module's digest covers.
	Given Given `json:"-"`
}

// A Module is a module's files in the cache. They stay there for as long as the
// pointer that [Fetcher.Fetch] returned is reachable, and ten minutes more.
type Module struct {
	// Root is the unpacked tree. Treat it as read-only.
	Root string
	// Dir is the root module's directory as a slash path from Root; "." for Root itself.
	Dir string
	// Digest is the snapshot's digest, the OCI manifest's, that of an archive's files, or for git
	// that of the module's own files, which other changes to the repository leave alone.
	Digest string
	// Revision is the version, the tag or the commit, for people.
	Revision string
	// Pinned fetches exactly these files again. It holds no PullSecret.
	Pinned Ref
	// Declared is shared between callers. Treat it as read-only.
	Declared Declarations

	access childAccess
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

// IsLocal reports whether source could be a path on disk. So could some addresses, such as
// "acme/vpc/aws": a caller that finds no such directory fetches those with no Digest.
func IsLocal(source string) bool { return source != "" && modsource.MayBePath(source) }

// splitDir splits "root//dir". Without a "//", dir is empty.
func splitDir(source string) (root, dir string) { return modsource.SplitDir(source) }
