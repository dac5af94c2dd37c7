package deciding

import (
	"slices"

	"github.com/nigari-dev/nigari/internal/spelling"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// restoreSpellings gives the module's strings words such as True as they were typed.
func (a *Assessment) restoreSpellings() {
	vars := a.Inputs.Vars
	for name, v := range vars {
		v.Value = spelling.Restore(v.Value, a.spellingOf(name).Value, a.Module.Types[name])
		vars[name] = v
	}
}

// spellingOf looks where the variable's value came from. An output or a secret has none.
func (a *Assessment) spellingOf(name string) manifest.Value {
	if len(a.Spec.Spellings)+len(a.Desired.Files.Spellings) == 0 {
		return manifest.Value{}
	}
	_, given := a.Spec.Vars[name]
	switch {
	case a.Spec.Expressions[name] != "":
		return manifest.Value{}
	case slices.Contains(a.Inputs.Placeholders, name):
		return a.Spec.Spellings[name]
	case slices.ContainsFunc(a.Spec.VarsFrom, func(from manifest.VarFrom) bool { return from.Name() == name }):
		return manifest.Value{}
	case given:
		return a.Spec.Spellings[name]
	}
	return a.Desired.Files.Spellings[name]
}
