// Package tfvars reads a file of variables in OpenTofu's own syntax, at a cost that its size bounds.
package tfvars

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

// Parse returns the variables, or faults that quote no value.
func Parse(data []byte) (map[string]cty.Value, []*yamlfile.Error) {
	text, fault := yamlfile.Clean(data)
	if fault == nil {
		text = append(text[:len(text):len(text)], '\n') // a heredoc cannot end the file
		fault = checkLimits(text)
	}
	if fault != nil {
		return nil, []*yamlfile.Error{fault}
	}
	file, diagnostics := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, hclFaults(diagnostics)
	}
	attributes, diagnostics := file.Body.JustAttributes()
	faults := hclFaults(diagnostics)
	vars := make(map[string]cty.Value, len(attributes))
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		attribute := attributes[name]
		value, err := evaluate(attribute.Expr)
		if err != nil && len(faults) < yamlfile.MaxErrors {
			faults = append(faults, &yamlfile.Error{Line: attribute.Range.Start.Line, Message: fmt.Sprintf("variable %.80s: %v", name, err)})
		}
		vars[name] = value
	}
	return vars, faults
}

// evaluate returns a constant's value as it will be once stored as JSON.
func evaluate(expression hcl.Expression) (cty.Value, error) {
	value, diagnostics := expression.Value(nil)
	if diagnostics.HasErrors() {
		return cty.NilVal, errors.New(hclFaults(diagnostics)[0].Message)
	}
	data, err := ctyjson.Marshal(value)
	if err != nil {
		return cty.NilVal, err
	}
	return ctyjson.Unmarshal(data)
}

// hclFaults keeps only the summaries, because details quote the input.
func hclFaults(diagnostics hcl.Diagnostics) (faults []*yamlfile.Error) {
	for _, d := range diagnostics[:min(len(diagnostics), yamlfile.MaxErrors)] {
		fault := &yamlfile.Error{Message: d.Summary}
		if d.Subject != nil {
			fault.Line = d.Subject.Start.Line
		}
		if d.Summary == "Variables not allowed" {
			fault.Message += "; text goes in double quotes"
		}
		faults = append(faults, fault)
	}
	return faults
}
