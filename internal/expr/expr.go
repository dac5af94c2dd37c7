// Package expr parses and evaluates the HCL expressions of manifests.
//
// An expression is pure: no function reads a file, the environment or the clock. What it reads is
// known from its text alone, and its cost is bounded.
package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/nearest"
)

// MaxLength bounds an expression's text, and with it the depth of the parser's recursion.
const MaxLength = 16 << 10

// The names that an expression sees. Values is replaced when a Stack is expanded.
const (
	Outputs   = "outputs"
	Secrets   = "secrets"
	Vars      = "vars"
	Workspace = "workspace"
	Values    = "values"
)

// Expression is one that has parsed.
type Expression struct {
	// References are in the order of the text.
	References []Reference
	text       string
	syntax     hclsyntax.Expression
}

// Reference is the start of a path such as outputs.network.subnets[0].
type Reference struct {
	// Root, Name and Key are "outputs", "network" and "subnets" there. Name and Key are empty if the
	// text does not give them literally.
	Root, Name, Key string
	// start and end enclose the root and the name.
	start, end int
}

// Parse refuses an unknown function or name, and a parent or a secret that is not named literally.
func Parse(text string) (*Expression, error) {
	e, err := parse(text)
	if err != nil {
		return nil, err
	}
	roots := []string{Outputs, Secrets, Vars, Workspace}
	for _, r := range e.References {
		switch {
		case r.Root == Values:
			return nil, errors.New("only a Stack has values")
		case !slices.Contains(roots, r.Root):
			return nil, fmt.Errorf("there is no %.40q%s; an expression sees %s, and text goes in double quotes", r.Root, nearest.Hint(r.Root, roots), strings.Join(roots, ", "))
		case r.Root == Outputs && r.Name == "":
			return nil, errors.New(`name the Workspace literally, as in outputs.network or outputs["data//db"]`)
		case r.Root == Secrets && r.Key == "":
			return nil, errors.New("name the Secret and its key literally, as in secrets.db.password")
		}
	}
	return e, nil
}

func parse(text string) (*Expression, error) {
	if len(text) > MaxLength {
		return nil, fmt.Errorf("it is longer than %d KiB", MaxLength>>10)
	}
	source := []byte(text)
	if strings.Contains(text, "<<") { // a heredoc closes only with a line end
		source = append(source, '\n')
	}
	syntax, diags := hclsyntax.ParseExpression(source, "", hcl.InitialPos)
	if !diags.HasErrors() {
		diags = hclsyntax.VisitAll(syntax, checkNode)
	}
	if diags.HasErrors() {
		return nil, explain(diags, true)
	}
	e := &Expression{text: text, syntax: syntax}
	for _, path := range syntax.Variables() {
		r := Reference{Root: path.RootName(), Name: stepName(path, 1), start: path[0].SourceRange().Start.Byte, end: path[0].SourceRange().End.Byte}
		if r.Name != "" {
			r.Key, r.end = stepName(path, 2), path[1].SourceRange().End.Byte
		}
		e.References = append(e.References, r)
	}
	slices.SortFunc(e.References, func(a, b Reference) int { return a.start - b.start })
	return e, nil
}

func checkNode(node hclsyntax.Node) hcl.Diagnostics {
	summary := ""
	switch node := node.(type) {
	case *hclsyntax.FunctionCallExpr:
		if _, known := functions()[node.Name]; !known {
			summary = fmt.Sprintf("there is no function %.40q%s; none here reads a file, the environment or the clock",
				node.Name, nearest.Hint(node.Name, slices.Sorted(maps.Keys(functions()))))
		}
	case *hclsyntax.LiteralValueExpr:
		if node.Val.Type() == cty.Number && outOfRange(node.Val) {
			summary = "a number is out of range"
		}
	}
	if summary == "" {
		return nil
	}
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Subject: node.Range().Ptr()}}
}

func stepName(path hcl.Traversal, i int) string {
	if i < len(path) {
		switch step := path[i].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString()
			}
		}
	}
	return ""
}

// explain words the first error. Its detail may quote a value.
func explain(diags hcl.Diagnostics, detailed bool) error {
	d := diags[0]
	text := d.Summary
	if detailed && d.Detail != "" {
		text += ": " + strings.TrimSuffix(d.Detail, ".")
	}
	switch at := d.Subject; {
	case at == nil:
		return fmt.Errorf("%.500s", text)
	case at.Start.Line > 1:
		return fmt.Errorf("%.500s (in its line %d, at column %d)", text, at.Start.Line, at.Start.Column)
	default:
		return fmt.Errorf("%.500s (at column %d)", text, at.Start.Column)
	}
}

// References returns what some expressions read, by the order of their keys. It skips those that do not parse.
func References(expressions map[string]string) (keys []string, references []Reference) {
	for _, key := range slices.Sorted(maps.Keys(expressions)) {
		if e, err := Parse(expressions[key]); err == nil {
			for _, r := range e.References {
				keys, references = append(keys, key), append(references, r)
			}
		}
	}
	return keys, references
}

// Evaluate returns the value in a scope. If that has a mark anywhere, it holds a secret, and
// no error has words that could quote a value.
func (e *Expression) Evaluate(scope map[string]cty.Value) (cty.Value, error) {
	fresh, err := parse(e.text) // metering changes the tree
	if err != nil {
		return cty.NilVal, err
	}
	value, diags, err := evaluateMetered(fresh.syntax, scope)
	switch {
	case err != nil:
		return cty.NilVal, err
	case diags.HasErrors():
		return cty.NilVal, explain(diags, !cty.ObjectVal(scope).ContainsMarked())
	}
	plain, _ := value.UnmarkDeep()
	if _, err := ctyjson.Marshal(plain); err != nil {
		return cty.NilVal, errors.New("its result is not one that a variable can have, such as an infinite number")
	}
	return value, nil
}
