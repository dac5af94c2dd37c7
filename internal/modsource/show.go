package modsource

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

// userinfo also matches a password with a slash in it, which a URL may not have and people write.
var userinfo = regexp.MustCompile(`://[^/]*@|://[^/:]*:\d*[^\d/].*@`)

// WithoutCredentials returns a source with no user and, of its query, only what names a version.
func WithoutCredentials(source string) string {
	source, query, _ := strings.Cut(userinfo.ReplaceAllString(source, "://"), "?")
	if name, value := versionIn(query); name != "" {
		return source + "?" + name + "=" + value
	}
	return source
}

func versionIn(query string) (name, value string) {
	values, _ := url.ParseQuery(query) // what it can read is enough
	for _, name := range []string{"ref", "tag", "version", "digest"} {
		if values.Has(name) {
			return name, values.Get(name)
		}
	}
	return "", ""
}

// Split returns a source without its credentials and its version, and that version as it is written there.
func Split(source string) (rest, version string) {
	rest, query, _ := strings.Cut(WithoutCredentials(source), "?")
	_, version = versionIn(query)
	if repository, isOCI := strings.CutPrefix(rest, "oci://"); isOCI {
		repository, dir, hasDir := strings.Cut(repository, "//")
		if at := strings.IndexAny(path.Base(repository), ":@"); at >= 0 && strings.Contains(repository, "/") {
			at += len(path.Dir(repository)) + 1
			repository, version = repository[:at], repository[at+1:]
		}
		rest = "oci://" + repository
		if hasDir {
			rest += "//" + dir
		}
	}
	return rest, version
}

// Name returns what people call a module: "vpc" for a registry's acme/vpc/aws, and otherwise the last
// part of its path, with that of a subfolder if the source names one.
func Name(source string) string {
	source, _ = Split(source)
	if address, err := Parse(source); err == nil && address.Kind == Registry {
		return path.Join(path.Base(path.Dir(address.Package)), path.Base(address.Dir))
	}
	if _, rest, found := strings.Cut(source, "://"); found {
		source = rest
	}
	top, dir, _ := strings.Cut(strings.ReplaceAll(source, `\`, "/"), "//")
	return path.Join(strings.TrimSuffix(path.Base(top), ".git"), path.Base(dir))
}
