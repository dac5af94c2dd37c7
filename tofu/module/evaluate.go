package module

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// evaluation guesses the values of expressions in one module, and notes the paths that they read.
type evaluation struct {
	*scope
	// bound is the innermost of each, and the symbols of for expressions and dynamic blocks.
	bound *binding
	// forgiving is the function, try or can, that would hide an error here.
	forgiving string
}

type binding struct {
	name  string
	value guess
	outer *binding
}

func (e evaluation) with(name string, value guess) evaluation {
	e.bound = &binding{name, value, e.bound}
	return e
}

// iterating binds a name as for_each binds "each".
func (e evaluation) iterating(name string, over guess) evaluation {
	return e.with(name, guess{texts: over.texts, fields: map[string]guess{"key": e.key(over), "value": e.element(over)}})
}

func (e evaluation) all(exprs ...hclsyntax.Expression) []guess {
	guesses := make([]guess, len(exprs))
	for i, expr := range exprs {
		guesses[i] = e.of(expr)
	}
	return guesses
}

// of visits each part of an expression once.
func (e evaluation) of(expr hclsyntax.Expression) guess {
	switch x := expr.(type) {
	case nil:
		return guess{}
	case *hclsyntax.LiteralValueExpr:
		if text, ok := literal(x); ok {
			return exactly(text)
		}
		return guess{}
	case *hclsyntax.TemplateExpr:
		return e.joined(e.all(x.Parts...)...)
	case *hclsyntax.TemplateWrapExpr:
		return e.of(x.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return e.joined(e.of(x.Tuple), anything)
	case *hclsyntax.ParenthesesExpr:
		return e.of(x.Expression)
	case *hclsyntax.ConditionalExpr:
		return e.either(e.all(x.Condition, x.TrueResult, x.FalseResult)[1:]...)
	case *hclsyntax.ScopeTraversalExpr:
		return e.reference(x.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return e.traverse(e.of(x.Source), x.Traversal)
	case *hclsyntax.IndexExpr:
		return e.element(e.all(x.Collection, x.Key)[0])
	case *hclsyntax.SplatExpr:
		return exactly(e.of(x.Source).texts...)
	case *hclsyntax.TupleConsExpr:
		return listOf(e.either(e.all(x.Exprs...)...))
	case *hclsyntax.ObjectConsExpr:
		members := make([]guess, len(x.Items))
		for i, item := range x.Items {
			members[i] = objectOf(e.of(item.KeyExpr), e.of(item.ValueExpr))
		}
		return e.either(members...)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(x); name != "" {
			return exactly(name)
		}
		return e.of(x.Wrapped)
	case *hclsyntax.ForExpr:
		over := e.of(x.CollExpr)
		parts := e.with(x.KeyVar, e.key(over)).with(x.ValVar, e.element(over)).all(x.KeyExpr, x.ValExpr, x.CondExpr)
		if x.KeyExpr == nil {
			return listOf(parts[1])
		}
		return objectOf(parts[0], parts[1])
	case *hclsyntax.FunctionCallExpr:
		return e.call(x)
	case *hclsyntax.BinaryOpExpr:
		e.all(x.LHS, x.RHS)
	case *hclsyntax.UnaryOpExpr:
		e.of(x.Val)
	}
	return anything
}

func objectOf(keys, value guess) guess {
	object := guess{texts: value.texts, fields: map[string]guess{}}
	for _, key := range keys.texts {
		object.fields[key] = value
	}
	return object
}

func (e evaluation) reference(to hcl.Traversal) guess {
	for b := e.bound; b != nil; b = b.outer {
		if b.name == to.RootName() {
			return e.traverse(b.value, to[1:])
		}
	}
	if len(to) < 2 {
		return anything
	}
	switch name := stepName(to[1]); to.RootName() + "." + name {
	case "path.module":
		return exactly(e.dir)
	case "path.root":
		return exactly(".")
	case "path.cwd":
		return exactly(rootDir)
	case "terraform.workspace", "tofu.workspace":
		return exactly("default")
	default:
		return e.traverse(e.named(to.RootName(), name), to[2:])
	}
}

func (e evaluation) traverse(from guess, steps hcl.Traversal) guess {
	for _, step := range steps {
		from = e.member(from, stepName(step))
	}
	return from
}

func stepName(step hcl.Traverser) string {
	if index, ok := step.(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
		return index.Key.AsString()
	}
	attr, _ := step.(hcl.TraverseAttr)
	return attr.Name
}

var (
	formatVerb = regexp.MustCompile(`%[-+# 0-9.]*[a-zA-Z]`)
	globSyntax = regexp.MustCompile(`\*+/?|\?|\[[^\]]*\]|\{[^}]*\}`)
)

func (e evaluation) call(x *hclsyntax.FunctionCallExpr) guess {
	name := strings.TrimPrefix(x.Name, "core::")
	if name == "try" || name == "can" {
		e.forgiving = name
	}
	if len(x.Args) == 2 && name == "join" {
		if list, ok := x.Args[1].(*hclsyntax.TupleConsExpr); ok && len(list.Exprs) > 0 {
			separator, parts := e.of(x.Args[0]), []guess{}
			for _, part := range e.all(list.Exprs...) {
				parts = append(parts, separator, part)
			}
			return e.joined(parts[1:]...)
		}
	}
	args := e.all(x.Args...)
	if len(args) == 0 {
		return anything
	}
	first, last := args[0], args[len(args)-1]
	switch name {
	case "fileset":
		matches := e.mapped(last, func(pattern string) string { return globSyntax.ReplaceAllString(pattern, unknown) })
		e.note(x.Range(), e.joined(first, exactly("/"), matches), name, true)
		return listOf(matches)
	case "fileexists":
		e.note(x.Range(), first, name, true)
	case "file", "filebase64", "filebase64sha256", "filebase64sha512", "filemd5", "filesha1", "filesha256", "filesha512", "templatefile":
		e.note(x.Range(), first, cmp.Or(e.forgiving, name), e.forgiving != "")
		args = args[1:]
	case "format":
		return e.format(first, args[1:])
	case "formatlist":
		return listOf(e.format(first, args[1:]))
	case "abspath":
		return e.mapped(first, absolute)
	case "dirname":
		return e.mapped(first, parent)
	case "lower":
		return e.mapped(first, strings.ToLower)
	case "trimspace", "chomp":
		return e.mapped(first, strings.TrimSpace)
	case "trimsuffix", "trimprefix", "replace":
		if edited, ok := e.edit(name, args); ok {
			return edited
		}
	case "keys":
		return listOf(e.key(first))
	case "values":
		return listOf(e.element(first))
	case "element", "one":
		return e.element(first)
	case "lookup":
		return e.either(append(args[min(2, len(args)):], e.element(first))...)
	case "try", "coalesce", "coalescelist", "concat", "merge", "setunion", "flatten", "compact", "distinct", "sort", "reverse",
		"tostring", "tolist", "toset", "tomap", "sensitive", "nonsensitive", "pathexpand":
		return e.either(args...)
	}
	// Any other function may pass on a path that it was given.
	passed := []string{unknown}
	for _, text := range e.either(args...).texts {
		if strings.Contains(text, "../") {
			passed = append(passed, text)
		}
	}
	return guess{texts: fewer(passed)}
}

func (e evaluation) format(layouts guess, args []guess) guess {
	var results []guess
	for _, layout := range layouts.texts {
		var parts []guess
		for i, between := range formatVerb.Split(strings.ReplaceAll(layout, "%[", unknown), -1) {
			if i > len(args) {
				parts = append(parts, anything)
			} else if i > 0 {
				parts = append(parts, args[i-1])
			}
			parts = append(parts, exactly(between))
		}
		results = append(results, e.joined(parts...))
	}
	return e.either(results...)
}

// edit applies trimsuffix, trimprefix or replace, if all but its first argument are plain and short.
func (e evaluation) edit(name string, args []guess) (guess, bool) {
	var with []string
	for _, arg := range args[1:] {
		if len(arg.texts) != 1 || len(arg.texts[0]) > 255 || strings.ContainsAny(arg.texts[0], unknown+rootDir) {
			return guess{}, false
		}
		with = append(with, arg.texts[0])
	}
	switch {
	case name == "trimsuffix" && len(with) == 1:
		return e.mapped(args[0], func(text string) string { return strings.TrimSuffix(text, with[0]) }), true
	case name == "trimprefix" && len(with) == 1:
		return e.mapped(args[0], func(text string) string { return strings.TrimPrefix(text, with[0]) }), true
	case name == "replace" && len(with) == 2 && (len(with[0]) < 2 || with[0][0] != '/'): // "/…/" is a regular expression
		return e.joined(e.mapped(args[0], func(text string) string { return strings.ReplaceAll(text, with[0], with[1]) })), true
	}
	return guess{}, false
}

func absolute(text string) string {
	if strings.IndexAny(text, unknown+rootDir+"/") == 0 {
		return text
	}
	return rootDir + "/" + text
}

// parent is dirname, which takes the last name off a relative path even if that is "..".
func parent(text string) string {
	switch cut := strings.LastIndex(text, "/"); {
	case strings.HasPrefix(text, rootDir):
		return text + "/.."
	case cut >= 0:
		return text[:max(1, cut)]
	case strings.HasPrefix(text, unknown):
		return text
	}
	return "."
}
