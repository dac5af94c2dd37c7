package manifest

import (
	"encoding/json"
	"fmt"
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
