package manifest

import "encoding/json"

// VarFrom takes a variable's value from another object. Exactly one of its references is set.
type VarFrom struct {
	// WorkspaceOutputRef names an output. Give exactly one of WorkspaceOutputRef and SecretRef.
	WorkspaceOutputRef *OutputRef `json:"workspaceOutputRef,omitempty"`
	// SecretRef names a key of a Secret.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
	// VarName is the variable to set. The default is the name of the output or the key.
	VarName string `json:"varName,omitempty"`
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

func (v VarFrom) check(c *checker, path string) {
	if !c.exactlyOne(path, given{"workspaceOutputRef", v.WorkspaceOutputRef != nil}, given{"secretRef", v.SecretRef != nil}) {
		return
	}
	if ref := v.WorkspaceOutputRef; ref != nil {
		WorkspaceRef{Name: ref.Name, Namespace: ref.Namespace}.check(c, path+".workspaceOutputRef")
		if c.required(path+".workspaceOutputRef.output", ref.Output) {
			c.identifier(path+".workspaceOutputRef.output", "an output", ref.Output)
		}
	} else {
		v.SecretRef.check(c, path+".secretRef")
		if key := v.SecretRef.Key; v.VarName == "" && key != "" && !isIdentifier(key) {
			c.failf(path+".varName", "the key %.80q cannot name a variable; add varName", key)
		}
	}
	if v.VarName != "" {
		c.identifier(path+".varName", "a variable", v.VarName)
	}
	if v.Default != nil {
		c.value(path+".default", *v.Default)
	}
}
