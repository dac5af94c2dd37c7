package records

import (
	"fmt"
	"maps"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/digest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Secret is a user's Secret, or a Workspace's claim on the name for its outputs.
// One record holds either, so that neither can overwrite the other.
type Secret struct {
	Secret *manifest.Secret `json:"secret,omitempty"`
	Owner  string           `json:"owner,omitempty"`
	Edits  Edits            `json:"edits,omitempty"`
}

// Holds reports whether s, which may be nil, has a value for a key.
func (s *Secret) Holds(key string) bool {
	if s == nil || s.Secret == nil {
		return false
	}
	_, held := s.Secret.Data[key]
	return held
}

// Filling returns a Secret with the values of s, which may be nil, for the keys that come with none.
func (s *Secret) Filling(given *manifest.Secret) *manifest.Secret {
	filled := *given
	filled.Data = maps.Clone(given.Data)
	for key, value := range given.Data {
		if value == nil && s.Holds(key) {
			filled.Data[key] = s.Secret.Data[key]
		}
	}
	return &filled
}

// Provider is a stored Provider, with its editors.
type Provider struct {
	Provider *manifest.Provider `json:"provider"`
	Places   Places             `json:"places,omitempty"`
	Edits    Edits              `json:"edits,omitempty"`
}

// ObjectVersion is a stored object as it was at some moment.
type ObjectVersion struct {
	model.Ref
	Version string `json:"version"`
}

// VersionOf identifies the manifest in a record's content, by a keyed digest. It is empty if there is
// none.
func (db *DB) VersionOf(stored any) string {
	object := stored
	switch s := stored.(type) {
	case *Desired:
		if s != nil {
			object = s.Workspace
		}
	case *Secret:
		if s != nil {
			object = s.Secret
		}
	case *manifest.Repository:
		if s != nil {
			object = []any{s.Metadata, s.Spec}
		}
	case *Provider:
		if s != nil {
			object = s.Provider
		}
	}
	if digest.SameJSON(object, nil) {
		return ""
	}
	d := digest.New()
	d.JSON(object)
	return d.Keyed(db.Store)[:digest.IDLength]
}

// Places holds "FILE:LINE: " for each of an object's expressions, so that an error can name it long after.
type Places map[string]string

// PlacesOf leaves out what an object that was built in Go does not know.
func PlacesOf(o manifest.Object, expressions map[string]string) Places {
	places := Places{}
	for name := range expressions {
		if at := o.Errorf("spec.expressions."+name, ""); at.File != "" {
			places[name] = fmt.Sprintf("%s:%d: ", at.File, at.Line)
		}
	}
	return places
}
