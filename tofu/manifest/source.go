package manifest

import (
	"path/filepath"
	"strings"
)

const maxTag = 128

// IsLocal reports whether Source is a path, so that the module is a snapshot.
func (m Module) IsLocal() bool { return isLocal(m.Source) }

// isLocal reports whether a module's source is a path. It agrees with the module package.
func isLocal(source string) bool {
	return strings.HasPrefix(source, ".") || strings.HasPrefix(source, "/") || filepath.IsAbs(source) || !strings.Contains(source, ":")
}

// check never quotes the source, which may hold credentials.
func (m *Module) check(c *checker) {
	const path = "spec.module"
	if c.required(path+".source", m.Source) && c.oneLine(path+".source", m.Source) {
		m.checkSource(c)
	}
	c.atMostOne(path, given{"tag", m.Tag != ""}, given{"digest", m.Digest != ""}, given{"version", m.Version != ""})
	if hex, ok := strings.CutPrefix(m.Digest, "sha256:"); m.Digest != "" && (!ok || len(hex) != 64 || !spelt(hex, digits+"abcdef", "")) {
		c.failf(path+".digest", "%s.digest must be sha256: and 64 lower-case hexadecimal digits", path)
	}
	// A template whose variable was unset must not move a pinned module to the latest.
	for _, field := range []string{path + ".tag", path + ".digest", path + ".version"} {
		if m.Tag+m.Digest+m.Version == "" && !isLocal(m.Source) && c.written(field) != nil {
			c.failf(field, "%s is empty; give it a value, or leave it out", field)
		}
	}
	c.constraint(path+".version", m.Version)
	if m.PullSecretRef != nil {
		c.name(path+".pullSecretRef.name", m.PullSecretRef.Name)
	}
}

func (m *Module) checkSource(c *checker) {
	const source = "spec.module.source"
	address, query, _ := strings.Cut(m.Source, "?")
	switch {
	case isLocal(m.Source):
		for _, g := range []given{{"tag", m.Tag != ""}, {"version", m.Version != ""}, {"pullSecretRef", m.PullSecretRef != nil}} {
			if g.set {
				c.failf("spec.module."+g.field, "a local module has no %s; remove it, or start the source with oci:// or git::", g.field)
			}
		}
	case strings.HasPrefix(m.Source, "oci://"):
		host, repository, _ := strings.Cut(strings.TrimPrefix(address, "oci://"), "/")
		repository, _, _ = strings.Cut(repository, "//")
		if host == "" || repository == "" {
			c.failf(source, "%s must name a registry and a repository, as in oci://registry.example/acme/network", source)
		}
		m.checkPinnedOnce(c, strings.ContainsAny(repository, ":@") || hasParameter(query, "tag") || hasParameter(query, "digest"), m.Digest)
		m.checkTag(c, ".-")
	case strings.HasPrefix(m.Source, "git::"):
		if url := strings.TrimPrefix(address, "git::"); url == "" || url[0] == '-' {
			c.failf(source, "%s must have a repository's URL after git::", source)
		}
		m.checkPinnedOnce(c, hasParameter(query, "ref"), "")
		m.checkTag(c, ".-/+@")
	default:
		c.failf(source, "%s must be oci://HOST/REPOSITORY, git::URL or a directory", source)
	}
}

func hasParameter(query, name string) bool { return strings.Contains("&"+query, "&"+name+"=") }

func (m *Module) checkPinnedOnce(c *checker, inSource bool, digest string) {
	if inSource && m.Tag+digest+m.Version != "" {
		c.failf("spec.module.source", "spec.module.source names a revision, and so does tag, digest or version; keep only one")
	}
}

func (m *Module) checkTag(c *checker, punctuation string) {
	if m.Tag == "" || len(m.Tag) <= maxTag && spelt(m.Tag, lowercase+uppercase+digits+"_", punctuation) {
		return
	}
	hint := ""
	if strings.HasPrefix(m.Tag, "sha256:") {
		hint = "; a digest goes in digest"
	} else if strings.ContainsAny(m.Tag, "~<>=") {
		hint = "; a constraint goes in version"
	}
	c.failf("spec.module.tag", "spec.module.tag %.140q is not a valid tag%s", m.Tag, hint)
}
