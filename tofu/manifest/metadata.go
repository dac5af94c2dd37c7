package manifest

// APIVersion is the apiVersion of every kind but Secret, which has [SecretAPIVersion].
const APIVersion = "nigari.dev/v1alpha1"

// SecretAPIVersion is the apiVersion of a Secret, as in Kubernetes.
const SecretAPIVersion = "v1"

// DefaultNamespace is the namespace of an object that is given no other.
const DefaultNamespace = "default"

// The kinds.
const (
	KindWorkspace   = "Workspace"
	KindProvider    = "Provider"
	KindSecret      = "Secret"
	KindNamespace   = "Namespace"
	KindRemoteState = "RemoteState"
)

// Key identifies an object among those of its kind.
type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String returns "NAMESPACE//NAME".
func (k Key) String() string { return k.Namespace + "//" + k.Name }

// Metadata names and labels an object.
type Metadata struct {
	Name string `json:"name"`
	// Namespace is the tenant. It is empty only for a [Namespace].
	Namespace   string            `json:"namespace,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	// Generation counts changes of the spec. Whoever stores the object sets it.
	Generation int64 `json:"generation,omitempty"`
}

// Key returns the object's key.
func (m Metadata) Key() Key { return Key{Namespace: m.Namespace, Name: m.Name} }
