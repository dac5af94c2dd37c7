package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// maxSyntax bounds an identifier or a constraint before a parser sees it.
const maxSyntax = 2048

// checker gathers the faults of one object.
type checker struct {
	header
	errs Errors
	// document is what the object was parsed from, or nil.
	document *yamlfile.Node
	// unread holds the fields that parsing has complained of. They are zero,
	// and to say so too would be noise.
	unread map[string]bool
}

func validate(obj Object) Errors {
	c := checker{header: obj.header()}
	c.object(obj)
	return c.errs
}

func (c *checker) object(obj Object) {
	if got := *c.apiVersion; got != "" && got != c.wantAPIVersion() {
		c.failf("apiVersion", "apiVersion must be %q, not %.80q", c.wantAPIVersion(), got)
	}
	if got := *c.kindField; got != "" && got != c.kind {
		c.failf("kind", "kind must be %q, not %.80q", c.kind, got)
	}
	c.metadata.check(c)
	obj.check(c)
}

func (c *checker) failf(path, format string, args ...any) {
	for p := path; p != ""; p = enclosing(p) {
		if c.unread[p] {
			return
		}
	}
	if len(c.errs) < yamlfile.MaxErrors {
		c.errs = append(c.errs, c.errorf(path, format, args...))
	}
}

// written returns what the file has for a field outside any list, or nil. It
// tells a zero that was written out from one that means "unset".
func (c *checker) written(path string) *yamlfile.Node {
	n := c.document
	for name := range strings.SplitSeq(path, ".") {
		n = n.Get(name)
	}
	return n
}

func (c *checker) required(path, value string) bool {
	if value == "" {
		c.failf(path, "%s is required", path)
	}
	return value != ""
}

func (c *checker) name(path, value string) {
	if c.required(path, value) && !isName(value) {
		c.failf(path, `%s %.140q must be up to %d of a-z, 0-9, "-", "_" and ".", starting with a letter or digit`, path, value, maxName)
	}
}

func (c *checker) optionalName(path, value string) {
	if value != "" {
		c.name(path, value)
	}
}

func isIdentifier(s string) bool {
	return spelt(s, lowercase+uppercase+"_", digits+"-") ||
		len(s) <= maxSyntax && !strings.HasPrefix(s, "\ufeff") && hclsyntax.ValidIdentifier(s)
}

func (c *checker) identifier(path, what, name string) {
	if !isIdentifier(name) {
		c.failf(path, `%.80q cannot name %s: use letters, digits, "_" and "-", starting with a letter or "_"`, name, what)
	}
}

// isEnvName allows dots and dashes, which TF_TOKEN_HOST needs.
func isEnvName(s string) bool { return spelt(s, lowercase+uppercase+"_", digits+".-") }

func (c *checker) envName(path, name string) bool {
	if !isEnvName(name) {
		// NAME=value is a likely slip, and the value may be a secret.
		name, _, _ = strings.Cut(name, "=")
		c.failf(path, `the environment variable that starts %.80q must be named with letters, digits and "_", and no digit first`, name)
		return false
	}
	return true
}

func (c *checker) constraint(path, value string) {
	if value == "" {
		return
	}
	if len(value) <= maxSyntax {
		if _, err := version.NewConstraint(value); err == nil {
			return
		}
	}
	c.failf(path, `%s %.80q is not a version constraint, such as "~> 1.4" or ">= 1.2, < 2"`, path, value)
}

func hasScheme(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && spelt(scheme, lowercase, digits+"+-.")
}

// url never quotes the value, which may hold credentials.
func (c *checker) url(path, value string) {
	if value == "" {
		return
	}
	if _, err := url.Parse(value); err != nil || !hasScheme(value) {
		c.failf(path, "%s must be a URL, as in SCHEME://HOST/PATH", path)
	}
}

func (c *checker) oneLine(path, value string) bool {
	ok := !strings.ContainsFunc(value, unicode.IsControl)
	if !ok {
		c.failf(path, "%s has a line break or another control character", path)
	}
	return ok
}

// value refuses what only Go can build: an unknown, marked or infinite value.
func (c *checker) value(path string, v Value) {
	if c.document != nil {
		return
	}
	if _, err := v.MarshalJSON(); err != nil {
		c.failf(path, "%s: %v", path, err)
	}
}

func (c *checker) sharing(s auth.Sharing) {
	for path, reader := range indexed("spec.outputs.readers", s.Readers) {
		partlyRead := slices.ContainsFunc([]string{"workspace", "token", "issuer", "subject", "outputs"}, func(field string) bool {
			return c.unread[path+"."+field]
		})
		if err := reader.Validate(); err != nil && !partlyRead {
			c.failf(path, "%s: %v", path, err)
		}
	}
	oneOf(c, "spec.outputs.sensitive", s.Sensitive, auth.SensitiveNamespace, auth.SensitiveShare, auth.SensitiveWithhold)
}

// oneOf allows the empty value too, which means the default.
func oneOf[T ~string](c *checker, path string, value T, allowed ...T) {
	if value == "" || slices.Contains(allowed, value) {
		return
	}
	names := make([]string, len(allowed))
	for i, a := range allowed {
		names[i] = string(a)
	}
	c.failf(path, "%s must be %s, not %.80q%s", path, list(names, "or"), value, nearest.Hint(string(value), names))
}

// given says whether one of some alternative fields is set.
type given struct {
	field string
	set   bool
}

func (c *checker) atMostOne(path string, alternatives ...given) bool {
	var set []string
	for _, a := range alternatives {
		if a.set {
			set = append(set, a.field)
		}
	}
	if len(set) > 1 {
		c.failf(path+"."+set[1], "%s has %s; keep only one", path, list(set, "and"))
	}
	return len(set) <= 1
}

func (c *checker) exactlyOne(path string, alternatives ...given) bool {
	var fields []string
	for _, a := range alternatives {
		if a.set || c.unread[path+"."+a.field] {
			return c.atMostOne(path, alternatives...) && slices.ContainsFunc(alternatives, func(a given) bool { return a.set })
		}
		fields = append(fields, a.field)
	}
	c.failf(path, "%s needs %s", path, list(fields, "or"))
	return false
}

// once returns a function that complains when it is given a name for the second time.
func (c *checker) once(what string) func(path, name string) {
	first := map[string]string{}
	return func(path, name string) {
		if earlier, twice := first[name]; twice {
			c.failf(path, "%s %.200q is given twice; the first is %.200s%s", what, name, earlier, c.at(earlier))
		} else if name != "" {
			first[name] = path
		}
	}
}

// list returns "a, b or c" for two or more words.
func list(words []string, conjunction string) string {
	last := len(words) - 1
	return fmt.Sprintf("%s %s %s", strings.Join(words[:last], ", "), conjunction, words[last])
}

// indexed yields each item of the list at path, with its own path.
func indexed[T any](path string, items []T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for i, item := range items {
			if !yield(path+"["+strconv.Itoa(i)+"]", item) {
				return
			}
		}
	}
}

// sorted yields m's entries by key, so that faults come in the same order each time.
func sorted[K cmp.Ordered, V any](m map[K]V) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(key, m[key]) {
				return
			}
		}
	}
}
