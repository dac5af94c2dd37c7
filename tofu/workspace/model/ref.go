package model

import (
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Ref names a stored object of any kind. The Key of a Namespace has only a Name.
type Ref struct {
	Kind string       `json:"kind"`
	Key  manifest.Key `json:"key"`
}

// String returns the object as messages name it: "workspace app".
func (r Ref) String() string { return strings.ToLower(r.Kind) + " " + r.Key.Name }

// RefOf names an object.
func RefOf(o manifest.Object) Ref {
	h := manifest.HeaderOf(o)
	return Ref{h.Kind, h.Metadata.Key()}
}

// Namespace returns the namespace that the object is in or, for a Namespace, that it is.
func (r Ref) Namespace() string {
	if r.Kind == manifest.KindNamespace {
		return r.Key.Name
	}
	return r.Key.Namespace
}

// Valid reports whether an object could have that name. The engine finds no object under any other.
func (r Ref) Valid() bool {
	if r.Kind == manifest.KindNamespace {
		return r.Key.Namespace == "" && manifest.Key{Namespace: r.Key.Name, Name: r.Key.Name}.Valid()
	}
	return r.Key.Valid()
}
