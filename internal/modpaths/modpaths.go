// Package modpaths works out what a Workspace means for the paths that its module reads.
package modpaths

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
)

// Given returns what a Workspace adds to its module's files. It leaves out variables that cannot
// lead out of the module, so that most Workspaces of one module share its snapshot.
func Given(m manifest.Module, vars map[string]manifest.Value) (given module.Given) {
	if m.Include != nil {
		given.Include = append([]string{}, *m.Include...)
	}
	texts := map[string][]string{}
	for name, value := range vars {
		texts[name] = textsIn(value.Value)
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

// Warnings returns those of a module that hold for a Workspace.
func Warnings(d module.Declarations, m manifest.Module, vars map[string]manifest.Value) (warnings []string) {
	if m.Include != nil {
		return nil
	}
	elsewhere := func(text string) bool { return filepath.IsAbs(text) || strings.HasPrefix(text, "~") }
	for _, u := range d.Unfollowed {
		value, set := vars[u.Variable]
		if u.Variable == "" || set && value.Value != cty.NilVal && (!value.IsKnown() || slices.ContainsFunc(textsIn(value.Value), elsewhere)) {
			warnings = append(warnings, u.Warning)
		}
	}
	return slices.Compact(warnings)
}
