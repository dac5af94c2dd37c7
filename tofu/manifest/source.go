package manifest

import (
	"fmt"
	"path"
	"strings"

	"github.com/nigari-dev/nigari/internal/modsource"
)

const maxTag = 128

// IsLocal reports whether Source could be a path, so that the module is a snapshot. An address that
// could be one, such as "acme/vpc/aws", is a path only if a directory of that name was found, and
// Digest names its snapshot. With a Version or a Tag it never is.
func (m Module) IsLocal() bool {
	return modsource.MayBePath(m.Source) && (m.Version+m.Tag == "" || !modsource.IsShorthand(m.Source))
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
		if m.Tag+m.Digest+m.Version == "" && !modsource.IsSnapshot(m.Source, "") && c.written(field) != nil {
			c.failf(field, "%s is empty; give it a value, or leave it out", field)
		}
	}
	c.constraint(path+".version", m.Version)
	if m.PullSecretRef != nil {
		c.name(path+".pullSecretRef.name", m.PullSecretRef.Name)
	}
	if m.Include != nil {
		checkInclude(c, *m.Include)
	}
}

const maxIncludes = 1000

func checkInclude(c *checker, patterns []string) {
	if len(patterns) > maxIncludes {
		c.failf("spec.module.include", "spec.module.include has over %d entries; name their folders", maxIncludes)
		return
	}
	for i, pattern := range patterns {
		field := fmt.Sprintf("spec.module.include[%d]", i)
		if !c.required(field, pattern) || !c.oneLine(field, pattern) {
			continue
		}
		if _, err := path.Match(pattern, ""); err != nil || path.IsAbs(pattern) || pattern[0] == '~' || strings.Contains(pattern, "**") {
			c.failf(field, "%s must be a path from the module's folder, in which * and ? stand for parts of one name; a folder brings all that is in it", field)
		}
	}
}

func (m *Module) checkSource(c *checker) {
	const source = "spec.module.source"
	address, query, _ := strings.Cut(m.Source, "?")
	parsed, err := modsource.Parse(m.Source)
	switch {
	case err != nil:
		c.failf(source, "%s: %v", source, err)
	case parsed.HoldsPassword():
		c.failf(source, "%s: %v", source, modsource.ErrPassword)
	case parsed.Kind == modsource.Path:
		m.checkUnversioned(c, "a local module has no %s; remove it, or name a registry or a repository in the source")
	case parsed.Kind == modsource.OCI:
		host, repository, _ := strings.Cut(strings.TrimPrefix(address, "oci://"), "/")
		repository, _, _ = strings.Cut(repository, "//")
		if host == "" || repository == "" {
			c.failf(source, "%s must name a registry and a repository, as in oci://registry.example/acme/network", source)
		}
		m.checkPinnedOnce(c, strings.ContainsAny(repository, ":@") || hasParameter(query, "tag") || hasParameter(query, "digest"), m.Digest)
		m.checkTag(c, ".-")
	case parsed.Kind == modsource.Git:
		if url := strings.TrimPrefix(address, "git::"); url == "" || url[0] == '-' {
			c.failf(source, "%s must have a repository's URL after git::", source)
		}
		m.checkPinnedOnce(c, hasParameter(query, "ref"), "")
		m.checkTag(c, ".-/+@")
	case parsed.Kind == modsource.Registry:
		if m.Tag != "" {
			c.failf("spec.module.tag", "a module registry has no tags; use version")
		} else if m.Version != "" {
			m.checkPinnedOnce(c, parsed.Version != "", "")
		}
		c.constraint(source, parsed.Version)
	default:
		m.checkUnversioned(c, "an archive has no %s; remove it, or pin its files with digest")
	}
}

func (m *Module) checkUnversioned(c *checker, format string) {
	for _, g := range []given{{"tag", m.Tag != ""}, {"version", m.Version != ""}} {
		if g.set {
			c.failf("spec.module."+g.field, format, g.field)
		}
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
