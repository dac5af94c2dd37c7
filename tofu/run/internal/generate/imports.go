package generate

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

type importBlock struct {
	To string `json:"to"`
	ID string `json:"id"`
}

// maxAddress is the length of the longest address to import to.
const maxAddress = 4096

// addImports returns the IDs that the generated blocks refer to.
func (g *Files) addImports(imports []Import) ([]cty.Value, error) {
	var ids []cty.Value
	seen := map[string]bool{}
	for i, imp := range imports {
		to, ok := instanceAddress(imp.To)
		switch {
		case !ok:
			return nil, fmt.Errorf(`import to %.200q: that is not a resource's address, such as aws_instance.web or module.db["eu"].aws_instance.web[0]`, imp.To)
		case seen[to]:
			return nil, fmt.Errorf("import to %s: it is given twice", to)
		case imp.ID == "" || !utf8.ValidString(imp.ID):
			return nil, fmt.Errorf("import to %s: the ID is empty, or is not text", to)
		}
		seen[to] = true
		ids = append(ids, cty.StringVal(imp.ID))
		g.Imports.Imports = append(g.Imports.Imports, importBlock{to, fmt.Sprintf("${var.%s[%d]}", importIDsVariable, i)})
	}
	return ids, nil
}

// instanceAddress checks the address of a managed resource's instance, and writes it afresh.
func instanceAddress(text string) (string, bool) {
	if len(text) > maxAddress {
		return "", false
	}
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diags.HasErrors() {
		return "", false
	}
	// The shape has m for "module", d for a reserved word, n for another name and k for a key.
	var shape strings.Builder
	for _, step := range steps {
		name := ""
		switch step := step.(type) {
		case hcl.TraverseRoot:
			name = step.Name
		case hcl.TraverseAttr:
			name = step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.Number {
				if n, exact := step.Key.AsBigFloat().Int64(); n < 0 || exact != 0 {
					return "", false
				}
			}
		}
		switch name {
		case "":
			shape.WriteByte('k')
		case "module":
			shape.WriteByte('m')
		case "data", "ephemeral", "var", "local":
			shape.WriteByte('d')
		default:
			shape.WriteByte('n')
		}
	}
	if ok, _ := regexp.MatchString(`^(m[mdn]k?)*n[mdn]k?$`, shape.String()); !ok {
		return "", false
	}
	return string(hclwrite.TokensForTraversal(steps).Bytes()), true
}
