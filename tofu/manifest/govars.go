package manifest

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/zclconf/go-cty/cty"
)

// Vars turns a struct or a map into a Workspace's variables. Each field is named and converted as
// [json.Marshal] does it, so a [json.Number] or a big number keeps all its digits.
func Vars(values any) (map[string]Value, error) {
	data, err := json.Marshal(values)
	if err != nil {
		return nil, fmt.Errorf("variables: %w", err)
	}
	var vars map[string]Value
	if err := json.Unmarshal(data, &vars); err != nil {
		return nil, fmt.Errorf("variables must be a struct or a map: %w", err)
	}
	return vars, nil
}

// KnownVars returns the variables that a spec sets, over those of its files. One that has its value
// only in a run is unknown.
func (s WorkspaceSpec) KnownVars(ofFiles map[string]Value) map[string]Value {
	vars := map[string]Value{}
	maps.Copy(vars, ofFiles)
	maps.Copy(vars, s.Vars)
	for _, from := range s.VarsFrom {
		vars[from.Name()] = Value{cty.DynamicVal}
	}
	for name := range s.Expressions {
		vars[name] = Value{cty.DynamicVal}
	}
	return vars
}

// Unwrapped returns some values as go-cty has them.
func Unwrapped(values map[string]Value) map[string]cty.Value {
	plain := make(map[string]cty.Value, len(values))
	for name, v := range values {
		plain[name] = v.Value
	}
	return plain
}
