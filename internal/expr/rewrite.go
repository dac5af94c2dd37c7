package expr

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

// Rewrite returns an expression with other text for the root and the name of some references. Where
// replace returns "", the text stays. So does all of one that does not parse, for [Parse] to explain.
func Rewrite(text string, replace func(Reference) (string, error)) (string, error) {
	e, err := parse(text)
	if err != nil {
		return text, nil //nolint:nilerr // see above
	}
	var out strings.Builder
	done := 0
	for _, r := range e.References {
		replacement, err := replace(r)
		switch {
		case err != nil:
			return text, err
		case out.Len()+len(replacement) > MaxLength:
			return text, fmt.Errorf("with its values, it is longer than %d KiB; give large ones as vars", MaxLength>>10)
		case replacement == "" || r.start < done:
			continue
		case r.end < len(text) && text[r.end] == '.' && isNumber.MatchString(replacement), replacement[0] == '-':
			replacement = "(" + replacement + ")"
		}
		out.WriteString(text[done:r.start] + replacement)
		done = r.end
	}
	return out.String() + text[done:], nil
}

var isNumber = regexp.MustCompile(`^[\d.]+$`)

// Step returns ".name", or an index if the name is no identifier.
func Step(name string) string {
	if hclsyntax.ValidIdentifier(name) {
		return "." + name
	}
	return "[" + Literal(cty.StringVal(name)) + "]"
}

// Literal writes a known value as an expression, on one line. Its text stays text.
func Literal(v cty.Value) string {
	if v.IsNull() || !v.CanIterateElements() {
		return string(hclwrite.TokensForValue(v).Bytes())
	}
	keyed := v.Type().IsObjectType() || v.Type().IsMapType()
	var parts []string
	for key, part := range v.Elements() {
		switch text := Literal(part); {
		case !keyed:
			parts = append(parts, text)
		case hclsyntax.ValidIdentifier(key.AsString()) && key.AsString() != "for":
			parts = append(parts, key.AsString()+" = "+text)
		default:
			parts = append(parts, Literal(key)+" = "+text)
		}
	}
	if keyed {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

var variableBlock = regexp.MustCompile(`(?m)^\s*variable\s+"([\w-]+)"`)

// OtherUses names the variables that have a use even if the module itself does not declare them:
// those that some expressions read, and those that generated files declare.
func OtherUses(generated map[string]string, expressions ...map[string]string) (names []string) {
	for _, text := range generated {
		for _, match := range variableBlock.FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
	}
	for _, some := range expressions {
		_, references := References(some)
		for _, r := range references {
			if r.Root == Vars {
				names = append(names, r.Name)
			}
		}
	}
	return names
}
