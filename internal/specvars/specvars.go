// Package specvars gathers the variables that a Workspace sets, as far as its manifest tells them.
package specvars

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Of returns the variables of a spec, over those of its files. One that has its value
// only in a run is unknown.
func Of(spec manifest.WorkspaceSpec, ofFiles map[string]manifest.Value) map[string]manifest.Value {
	vars := map[string]manifest.Value{}
	maps.Copy(vars, ofFiles)
	maps.Copy(vars, spec.Vars)
	for _, from := range spec.VarsFrom {
		vars[from.Name()] = manifest.Value{Value: cty.DynamicVal}
	}
	return vars
}
