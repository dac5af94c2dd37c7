// Package address reads and writes the addresses of resources and of their attributes.
package address

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// maxLength bounds an address before the parser sees it.
const maxLength = 2048

// step is a name in an address, or with none an index, such as [0] or ["a"].
type step struct {
	name string
	key  cty.Value
}

// Resource reports whether text is the address of a managed resource instance and nothing
// more. Two spellings of one address give the same string.
func Resource(text string) (string, bool) {
	steps := parse(text)
	rest, ok := afterResource(steps)
	if !ok || len(rest) > 1 || len(rest) == 1 && rest[0].name != "" {
		return "", false
	}
	return join(steps), true
}

// IsAttribute reports whether text names a value within a managed resource instance, such as
// aws_instance.web[0].tags.Name, or a root output or a value within one, such as output.built.
func IsAttribute(text string) bool {
	steps := parse(text)
	if len(steps) >= 2 && steps[0].name == "output" && steps[1].name != "" {
		return true
	}
	rest, ok := afterResource(steps)
	return ok && len(rest) > 0 && (rest[0].name != "" || len(rest) > 1)
}

// Canonical returns one spelling for all that mean the same, such as tags.Name and
// tags["Name"]. It is empty for text that is no address.
func Canonical(text string) string { return join(parse(text)) }

// Step returns what a key or a position adds to an address, spelt as [Canonical] does.
func Step(key cty.Value) string {
	switch {
	case key.Type() == cty.Number:
		i, _ := key.AsBigFloat().Int64()
		return fmt.Sprintf("[%d]", i)
	case hclsyntax.ValidIdentifier(key.AsString()):
		return "." + key.AsString()
	}
	return "[" + string(hclwrite.TokensForValue(key).Bytes()) + "]"
}

func join(steps []step) string {
	var text strings.Builder
	for _, s := range steps {
		text.WriteString(Step(s.key))
	}
	return strings.TrimPrefix(text.String(), ".")
}

// afterResource returns what follows the modules, the type and the name of a managed resource.
func afterResource(steps []step) (rest []step, ok bool) {
	for len(steps) > 2 && steps[0].name == "module" && steps[1].name != "" {
		steps = steps[2:]
		if steps[0].name == "" {
			steps = steps[1:]
		}
	}
	if len(steps) < 2 || steps[1].name == "" || slices.Contains([]string{"", "module", "data", "ephemeral", "var", "local"}, steps[0].name) {
		return nil, false
	}
	return steps[2:], true
}

// parse returns nil for text that is not made of names and literal keys alone.
func parse(text string) []step {
	if len(text) > maxLength {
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
	var steps []step
	for _, traverser := range traversal {
		switch t := traverser.(type) {
		case hcl.TraverseRoot:
			steps = append(steps, step{t.Name, cty.StringVal(t.Name)})
		case hcl.TraverseAttr:
			steps = append(steps, step{t.Name, cty.StringVal(t.Name)})
		case hcl.TraverseIndex:
			if !isKey(t.Key) {
				return nil
			}
			steps = append(steps, step{key: t.Key})
		default:
			return nil
		}
	}
	return steps
}

func isKey(key cty.Value) bool {
	if key.Type() == cty.String {
		return true
	}
	_, accuracy := key.AsBigFloat().Int64()
	return accuracy == 0 && key.AsBigFloat().IsInt()
}
