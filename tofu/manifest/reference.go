package manifest

import (
	"cmp"
	"strings"
)

// LocalRef names an object in the namespace of the one that refers to it.
type LocalRef struct {
	// Name is that of an object in the same namespace.
	Name string `json:"name"`
}

// SecretKeyRef names one key of a Secret, or of an outputs secret, in the same namespace.
type SecretKeyRef struct {
	// Name is that of a Secret, or of an outputs secret.
	Name string `json:"name"`
	// Key is one of its keys.
	Key string `json:"key"`
}

// WorkspaceRef names a Workspace or a RemoteState.
type WorkspaceRef struct {
	// Name is that of a Workspace or a RemoteState.
	Name string `json:"name"`
	// Namespace is needed only for another one.
	Namespace string `json:"namespace,omitempty"`
}

// Key returns what r names when it is written in the given namespace.
func (r WorkspaceRef) Key(namespace string) Key {
	return Key{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// OutputRef names one output of a Workspace or a RemoteState.
type OutputRef struct {
	// Name is that of a Workspace or a RemoteState.
	Name string `json:"name"`
	// Namespace is needed only for another one.
	Namespace string `json:"namespace,omitempty"`
	// Output is the name of one of its outputs.
	Output string `json:"output"`
}

// Key returns the producer that r names when it is written in the given namespace.
func (r OutputRef) Key(namespace string) Key {
	return Key{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

func (r *SecretKeyRef) check(c *checker, path string) {
	if r == nil {
		c.required(path, "")
		return
	}
	// The default name of an outputs secret may be longer than any other.
	if !isName(strings.TrimSuffix(r.Name, outputsSuffix)) {
		c.name(path+".name", r.Name)
	}
	c.required(path+".key", r.Key)
}

func (r WorkspaceRef) check(c *checker, path string) {
	if namespace, name, ok := strings.Cut(r.Name, "//"); ok && isName(namespace) && isName(name) {
		c.failf(path+".name", "%s.name takes no namespace; write name: %s and namespace: %s", path, name, namespace)
		return
	}
	c.name(path+".name", r.Name)
	c.optionalName(path+".namespace", r.Namespace)
}
