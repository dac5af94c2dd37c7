package manifest

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/yamlfile"
	"github.com/nigari-dev/nigari/tofu/manifest/internal/tfvars"
)

// ParseVarFile reads a file of variables: YAML if its name ends in .yaml or .yml,
// JSON if in .json, and otherwise OpenTofu's .tfvars syntax. Encodings, scalars
// and limits are those of a manifest. The error is [Errors], and quotes no value.
func ParseVarFile(filename string, data []byte) (map[string]Value, error) {
	var vars map[string]Value
	var faults []*yamlfile.Error
	if hasSuffix(filename, ".yaml", ".yml", ".json") {
		vars, faults = parseYAMLVars(filename, data)
	} else {
		var values map[string]cty.Value
		values, faults = tfvars.Parse(data)
		vars = make(map[string]Value, len(values))
		for name, value := range values {
			vars[name] = Value{value}
		}
	}
	if len(faults) == 0 {
		if vars == nil {
			vars = map[string]Value{}
		}
		return vars, nil
	}
	errs := make(Errors, len(faults))
	for i, fault := range faults {
		errs[i] = &Error{File: filename, Line: fault.Line, Message: fault.Message}
	}
	errs.Sort()
	return nil, errs
}

func parseYAMLVars(filename string, data []byte) (vars map[string]Value, _ []*yamlfile.Error) {
	documents, faults := yamlfile.Parse(filename, data)
	if len(documents) == 0 {
		return nil, faults
	}
	if len(documents) > 1 {
		faults = append(faults, &yamlfile.Error{Line: documents[1].Line, Message: "a file of variables has one document; this is a second"})
	}
	_, more := yamlfile.Decode(documents[0], &vars, yamlfile.Options{Private: true})
	faults = append(faults, more...)
	// A name that no module could declare would be passed over in silence.
	for _, f := range documents[0].Fields {
		if !isIdentifier(f.Name) && f.Name != "//" && f.Name != "$schema" && len(faults) < yamlfile.MaxErrors {
			faults = append(faults, &yamlfile.Error{Line: f.Line, Message: `this key cannot name a variable: use letters, digits, "_" and "-", then a colon and a space`})
		}
	}
	delete(vars, "//") // a comment, in OpenTofu's JSON
	delete(vars, "$schema")
	return vars, faults
}
