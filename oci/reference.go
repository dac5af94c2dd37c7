package oci

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// maxHost is the length of the longest name and port. In a pattern, it would take milliseconds to compile.
const maxHost = 253 + len(":65535")

var (
	hostPattern       = regexp.MustCompile(`^([a-zA-Z0-9][a-zA-Z0-9._-]*|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?$`)
	repositoryPattern = regexp.MustCompile(`^[a-z0-9]+(([./_]|__|-+)[a-z0-9]+)*$`)
	tagPattern        = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
	digestPattern     = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
)

// A Reference names an artifact.
type Reference struct {
	Registry   string // HOST or HOST:PORT
	Repository string
	Dir        string // the module's directory within the artifact; empty for its top
	// Digest decides if it is set; otherwise Tag does, and "latest" if neither is.
	Tag, Digest string
}

// ParseReference reads an address in OpenTofu's form, oci://HOST/REPOSITORY[//DIR]
// with ?tag=TAG or ?digest=DIGEST, or with :TAG or @DIGEST after the repository.
func ParseReference(address string) (Reference, error) {
	rest, ok := strings.CutPrefix(address, "oci://")
	if !ok {
		return Reference{}, errors.New("an address has the form oci://HOST/REPOSITORY")
	}
	var r Reference
	rest, query, _ := strings.Cut(rest, "?")
	rest, dir, _ := strings.Cut(rest, "//")
	dir = path.Clean("./" + dir)
	if dir != "." {
		r.Dir = dir
	}
	r.Registry, rest, _ = strings.Cut(strings.TrimSuffix(rest, "/"), "/")
	rest, digest, hasDigest := strings.Cut(rest, "@")
	repository, tag, hasTag := strings.Cut(rest, ":")
	r.Repository, r.Tag, r.Digest = repository, tag, digest
	if strings.Contains(r.Registry+digest, "@") || strings.Contains(digest, "/") {
		return Reference{}, errors.New("an address holds no credentials; use a pull secret or `docker login`")
	}
	values, err := url.ParseQuery(query)
	if err != nil {
		return Reference{}, errors.New("the address's query is malformed")
	}
	for key, list := range values {
		switch {
		case key != "tag" && key != "digest":
			return Reference{}, fmt.Errorf("unknown argument %.40q in the address; it takes tag or digest", key)
		case len(values) > 1 || len(list) > 1 || hasTag || hasDigest:
			return Reference{}, errors.New("the address has more than one tag or digest")
		}
		r.Tag, r.Digest = values.Get("tag"), values.Get("digest")
	}
	// An empty variable in a script must not come to mean "latest".
	if hasDigest && r.Digest == "" || (hasTag || len(values) > 0) && r.Tag+r.Digest == "" {
		return Reference{}, errors.New("the address's tag or digest is empty")
	}
	if err := r.validate(); err != nil {
		return Reference{}, err
	}
	return r, nil
}

func (r Reference) validate() error {
	switch {
	case len(r.Registry) > maxHost || !hostPattern.MatchString(r.Registry):
		return errors.New("the address has no valid host; it has the form oci://HOST/REPOSITORY")
	case r.Repository == "":
		return errors.New("the address has no repository; it has the form oci://HOST/REPOSITORY")
	case len(r.Repository) > 255 || !repositoryPattern.MatchString(r.Repository):
		return fmt.Errorf("%.80q is not a repository name: use lower-case letters and digits, joined by . _ - or /", r.Repository)
	case r.Tag != "" && !tagPattern.MatchString(r.Tag):
		return fmt.Errorf("%.80q is not a tag: use up to 128 letters, digits and . _ -", r.Tag)
	case r.Digest != "" && !digestPattern.MatchString(r.Digest):
		return fmt.Errorf("%.80q is not a digest: use sha256: and 64 hexadecimal digits", r.Digest)
	case r.Dir != "" && !filepath.IsLocal(r.Dir):
		return fmt.Errorf("the directory %.80q lies outside the artifact", r.Dir)
	case strings.ContainsAny(r.Dir, ":@"):
		return errors.New("a tag or digest goes before the //, or at the end as ?tag= or ?digest=")
	}
	return nil
}

// String returns the address in the form that OpenTofu takes as a module's source.
func (r Reference) String() string {
	address := "oci://" + r.repository()
	if r.Dir != "" {
		address += "//" + r.Dir
	}
	switch {
	case r.Digest != "":
		return address + "?digest=" + r.Digest
	case r.Tag != "":
		return address + "?tag=" + r.Tag
	}
	return address
}

func (r Reference) repository() string { return r.Registry + "/" + r.Repository }

func (r Reference) identifier() string { return cmp.Or(r.Digest, r.Tag, "latest") }
