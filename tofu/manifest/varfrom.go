package manifest

import "encoding/json"

// VarFrom takes a variable's value from another object. Exactly one of its references is set.
type VarFrom struct {
	WorkspaceOutputRef *OutputRef    `json:"workspaceOutputRef,omitempty"`
	SecretRef          *SecretKeyRef `json:"secretRef,omitempty"`
	VarName            string        `json:"varName,omitempty"`
	// Default stands in for a value that is not published yet. It is planned
	// with, and never applied. A default of null is a default.
	Default *Value `json:"default,omitempty"`
}

// Name returns the variable's name: VarName, or else the output's or key's own.
func (v VarFrom) Name() string {
	switch {
	case v.VarName != "":
		return v.VarName
	case v.WorkspaceOutputRef != nil:
		return v.WorkspaceOutputRef.Output
	case v.SecretRef != nil:
		return v.SecretRef.Key
	}
	return ""
}

// UnmarshalJSON keeps a default of null, which encoding/json would take for no default.
func (v *VarFrom) UnmarshalJSON(data []byte) error {
	type plain VarFrom
	var read struct {
		plain
		Default json.RawMessage `json:"default"`
	}
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	*v = VarFrom(read.plain)
	if read.Default == nil {
		return nil
	}
	v.Default = new(Value)
	return v.Default.UnmarshalJSON(read.Default)
}
