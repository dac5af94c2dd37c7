package manifest

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// addressStep is a name in an address, with the instance key that follows it, if any.
type addressStep struct{ name, key string }

// resourceAddress reports whether text is the address of a managed resource
// instance and nothing more. Two spellings of one address give the same string.
func resourceAddress(text string) (string, bool) {
	steps := addressSteps(text)
	rest := steps
	for len(rest) >= 2 && rest[0] == (addressStep{name: "module"}) {
		rest = rest[2:]
	}
	if len(rest) != 2 || rest[0].key != "" {
		return "", false
	}
	switch rest[0].name {
	case "data", "ephemeral", "var", "local":
		return "", false
	}
	parts := make([]string, len(steps))
	for i, step := range steps {
		parts[i] = step.name + step.key
	}
	return strings.Join(parts, "."), true
}

// addressSteps returns nil for text that is not made of names and literal keys alone.
func addressSteps(text string) []addressStep {
	if len(text) > maxSyntax {
		return nil
	}
	// The traversal parser passes over comments and line breaks.
	tokens, _ := hclsyntax.LexExpression([]byte(text), "", hcl.InitialPos)
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment || token.Type == hclsyntax.TokenNewline {
			return nil
		}
	}
	traversal, diagnostics := hclsyntax.ParseTraversalAbs([]byte(text), "", hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil
	}
	var steps []addressStep
	for _, traverser := range traversal {
		switch t := traverser.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, addressStep{name: t.Name})
		case hcl.TraverseAttr:
			steps = append(steps, addressStep{name: t.Name})
		case hcl.TraverseIndex:
			last, key := &steps[len(steps)-1], instanceKey(t.Key)
			if last.key != "" || key == "" {
				return nil
			}
			last.key = key
		default:
			return nil
		}
	}
	return steps
}

func instanceKey(key cty.Value) string {
	if key.Type() == cty.String {
		return fmt.Sprintf("[%q]", key.AsString())
	}
	if i, accuracy := key.AsBigFloat().Int64(); accuracy == 0 && key.AsBigFloat().IsInt() {
		return fmt.Sprintf("[%d]", i)
	}
	return ""
}
