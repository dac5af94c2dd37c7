package manifest

import (
	"strings"
	"unicode"
)

// APIVersion is the apiVersion of every kind but Secret, which has [SecretAPIVersion].
const APIVersion = "nigari.dev/v1alpha1"

// SecretAPIVersion is the apiVersion of a Secret, as in Kubernetes.
const SecretAPIVersion = "v1"

// DefaultNamespace is the namespace of an object that is given no other.
const DefaultNamespace = "default"

// Key identifies an object among those of its kind.
type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String returns "NAMESPACE//NAME".
func (k Key) String() string { return k.Namespace + "//" + k.Name }

// ParseKey reads what [Key.String] writes, or a name alone, which is then of the given namespace.
// The result may not be [Key.Valid].
func ParseKey(text, namespace string) Key {
	if other, name, ok := strings.Cut(text, "//"); ok {
		return Key{Namespace: other, Name: name}
	}
	return Key{Namespace: namespace, Name: text}
}

// Valid reports whether both parts are names that an object can have.
func (k Key) Valid() bool { return isName(k.Namespace) && isName(k.Name) }

// Metadata names and labels an object.
type Metadata struct {
	// Name is up to 128 of a-z, 0-9, "-", "_" and ".", and starts with a letter or digit.
	Name string `json:"name"`
	// Namespace is the tenant that the object belongs to.
	Namespace string `json:"namespace,omitempty"`
	// Labels are for selectors.
	Labels map[string]string `json:"labels,omitempty"`
	// Annotations are kept, and have no effect.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Generation counts changes of the spec. Whoever stores the object sets it.
	Generation int64 `json:"generation,omitempty"`
}

// Key returns the object's key.
func (m Metadata) Key() Key { return Key{Namespace: m.Namespace, Name: m.Name} }

const (
	maxName       = 128
	maxLabelKey   = 317 // Kubernetes' prefix, slash and name
	maxLabelValue = 256

	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

// spelt reports whether s has a first character of those in first, and others
// of those in first and more.
func spelt(s, first, more string) bool {
	return s != "" && strings.Contains(first, s[:1]) && strings.Trim(s, first+more) == ""
}

func isName(s string) bool { return len(s) <= maxName && spelt(s, lowercase+digits, "-_.") }

func isLabelKey(s string) bool {
	return len(s) <= maxLabelKey && spelt(s, lowercase+uppercase+digits, "-_./")
}

func (m *Metadata) check(c *checker) {
	c.name("metadata.name", m.Name)
	if c.kind != KindNamespace {
		c.name("metadata.namespace", m.Namespace)
	} else if m.Namespace != "" {
		c.failf("metadata.namespace", "a Namespace lies in no namespace; remove metadata.namespace")
	}
	for key, value := range sorted(m.Labels) {
		switch path := "metadata.labels." + key; {
		case !isLabelKey(key):
			c.failf(path, `label key %.80q must be up to %d letters, digits, "-", "_", "." and "/", starting with a letter or digit`, key, maxLabelKey)
		case len(value) > maxLabelValue || strings.ContainsFunc(value, unicode.IsControl):
			c.failf(path, "label %s must be one line of up to %d bytes; use an annotation for more", key, maxLabelValue)
		}
	}
}
