package manifest

import "cmp"

// LocalRef names an object in the namespace of the one that refers to it.
type LocalRef struct {
	Name string `json:"name"`
}

// SecretKeyRef names one key of a Secret, or of an outputs secret, in the same namespace.
type SecretKeyRef struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// WorkspaceRef names a Workspace or a RemoteState.
type WorkspaceRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// Key returns what r names when it is written in the given namespace.
func (r WorkspaceRef) Key(namespace string) Key {
	return Key{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

// OutputRef names one output of a Workspace or a RemoteState.
type OutputRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Output    string `json:"output"`
}

// Key returns the producer that r names when it is written in the given namespace.
func (r OutputRef) Key(namespace string) Key {
	return Key{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}
