package workspace

import (
	"slices"

	"github.com/nigari-dev/nigari/internal/spelling"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// restoreSpellings gives the module's strings words such as True as they were typed.
func (a *assessment) restoreSpellings() {
	vars := a.inputs.Vars
	for name, v := range vars {
		v.Value = spelling.Restore(v.Value, a.spellingOf(name).Value, a.module.Types[name])
		vars[name] = v
	}
}

// spellingOf looks where the variable's value came from. An output or a secret has none.
func (a *assessment) spellingOf(name string) manifest.Value {
	if len(a.spec.Spellings)+len(a.desired.Files.Spellings) == 0 {
		return manifest.Value{}
	}
	_, given := a.spec.Vars[name]
	switch {
	case slices.Contains(a.inputs.placeholders, name):
		return a.spec.Spellings[name]
	case slices.ContainsFunc(a.spec.VarsFrom, func(from manifest.VarFrom) bool { return from.Name() == name }):
		return manifest.Value{}
	case given:
		return a.spec.Spellings[name]
	}
	return a.desired.Files.Spellings[name]
}
