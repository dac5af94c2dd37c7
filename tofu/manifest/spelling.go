package manifest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/spelling"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// noteSpellings fills in Spellings from the spec as it was written.
func (s *WorkspaceSpec) noteSpellings(written *yamlfile.Node) {
	note := func(name string, typed cty.Value) {
		if s.Spellings == nil {
			s.Spellings = map[string]Value{}
		}
		s.Spellings[name] = Value{typed}
	}
	for name, typed := range written.Get("vars").Spellings() {
		note(name, typed)
	}
	for i, from := range s.VarsFrom {
		if typed, ok := written.Get("varsFrom").Items[i].Get("default").Spelling(); ok {
			note(from.Name(), typed)
		}
	}
}

// keepLabels gives the words in a provider's tags, labels and their like their text as it was
// typed. No schema says what is a string here, but such maps hold nothing else, and to respell
// a default tag would change every resource.
func (s *ProviderSpec) keepLabels(written *yamlfile.Node) {
	for name, typed := range written.Get("config").Spellings() {
		if v, ok := s.Config[name]; ok {
			s.Config[name] = Value{spelling.AsText(v.Value, spelling.WithinLabels(name, typed))}
		}
	}
}
