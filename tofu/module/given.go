package module

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// GivenBy returns what a Workspace adds to its module's files: its module.include, which may be nil,
// and its variables. It leaves out variables that cannot lead out of the module, so that most
// Workspaces of one module share its snapshot.
func GivenBy(include *[]string, vars map[string]cty.Value) (given Given) {
	if include != nil {
		given.Include = append([]string{}, *include...)
	}
	texts := map[string][]string{}
	for name, value := range vars {
		texts[name] = textsIn(value)
		if slices.ContainsFunc(texts[name], func(text string) bool { return strings.Contains(text, "..") }) {
			given.Vars = texts
		}
	}
	return given
}

func textsIn(v cty.Value) (texts []string) {
	if v == cty.NilVal {
		return nil
	}
	for _, part := range cty.DeepValues(v) {
		if part.Type() == cty.String && part.IsKnown() && !part.IsNull() {
			texts = append(texts, part.AsString())
		}
	}
	return texts
}

// PathWarnings returns the warnings of the Unfollowed paths that hold for a Workspace. The
// arguments are as for [GivenBy].
func (d Declarations) PathWarnings(include *[]string, vars map[string]cty.Value) (warnings []string) {
	if include != nil {
		return nil
	}
	elsewhere := func(text string) bool { return filepath.IsAbs(text) || strings.HasPrefix(text, "~") }
	for _, u := range d.Unfollowed {
		value, set := vars[u.Variable]
		if u.Variable == "" || set && value != cty.NilVal && (!value.IsKnown() || slices.ContainsFunc(textsIn(value), elsewhere)) {
			warnings = append(warnings, u.Warning)
		}
	}
	return slices.Compact(warnings)
}
