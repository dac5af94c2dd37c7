package module

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const (
	maxConfigBytes = 16 << 20
	maxNesting     = 5000
)

// configFiles returns the names of the files that OpenTofu reads in dir, in its order.
func configFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	present := map[string]bool{}
	for _, entry := range entries {
		if filetree.IsConfig(entry.Name()) {
			info, err := os.Stat(filepath.Join(dir, entry.Name()))
			present[entry.Name()] = err == nil && info.Mode().IsRegular()
		}
	}
	var primary, overrides []string
	for _, entry := range entries {
		name := entry.Name()
		plain := strings.TrimSuffix(name, ".json")
		stem, isTF := strings.CutSuffix(plain, ".tf")
		switch stemOf := strings.TrimSuffix(plain, filepath.Ext(plain)); {
		case !present[name], isTF && present[stem+".tofu"+name[len(plain):]]:
		case stemOf == "override" || strings.HasSuffix(stemOf, "_override"):
			overrides = append(overrides, name)
		default:
			primary = append(primary, name)
		}
	}
	return slices.Concat(primary, overrides), nil
}

// parseFile returns as much of a file as makes sense, and its first syntax error.
func parseFile(dir, name string) (file *hcl.File, malformed string, err error) {
	path := filepath.Join(dir, name)
	if info, err := os.Stat(path); err == nil && info.Size() > maxConfigBytes {
		return nil, "", fmt.Errorf("%w: %s is over %s", ErrTooLarge, name, unpack.Size(maxConfigBytes))
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	var faults hcl.Diagnostics
	switch isJSON := strings.HasSuffix(name, ".json"); {
	case isJSON && !json.Valid(text): // This also bounds the nesting.
		return &hcl.File{Body: hcl.EmptyBody()}, name + ": it is not valid JSON", nil
	case isJSON:
		file, faults = hcljson.Parse(text, name)
	case len(text) > maxNesting && nestsTooDeep(text):
		return nil, "", fmt.Errorf("%w: %s has an expression more than %d levels deep", ErrTooLarge, name, maxNesting)
	default:
		file, faults = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	if faults.HasErrors() && faults[0].Subject != nil {
		malformed = fmt.Sprintf("%s:%d: %s", name, faults[0].Subject.Start.Line, faults[0].Summary)
	}
	return file, malformed, nil
}

// nestsTooDeep reports whether HCL's parser, which recurses without a limit,
// might overflow the stack and so end the process.
func nestsTooDeep(text []byte) bool {
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	var opened []int // the depth just inside each open bracket
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
			depth++ // Indexes and directives nest in what follows them, too.
			fallthrough
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenOQuote, hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp:
			depth++
			opened = append(opened, depth)
		case hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenCParen, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
			if last := len(opened) - 1; last >= 0 {
				depth, opened = opened[last]-1, opened[:last]
			}
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth = 0
			if len(opened) > 0 {
				depth = opened[len(opened)-1]
			}
		case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit,
			hclsyntax.TokenNewline, hclsyntax.TokenComment, hclsyntax.TokenColon:
		default:
			depth++
		}
		if depth > maxNesting {
			return true
		}
	}
	return false
}

// blocks returns the blocks in body that fit a header.
func blocks(body hcl.Body, headers ...hcl.BlockHeaderSchema) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: headers})
	return content.Blocks
}

func header(kind string, labels ...string) hcl.BlockHeaderSchema {
	return hcl.BlockHeaderSchema{Type: kind, LabelNames: labels}
}

// attribute returns the expression of one argument, or nil.
func attribute(body hcl.Body, name string) hcl.Expression {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	if attr := content.Attributes[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

// literal returns an expression's text, if it is a plain string, number or
// bool. It evaluates nothing else, since a short expression can take any time.
func literal(expr hcl.Expression) (string, bool) {
	switch e := expr.(type) {
	case nil:
		return "", false
	case *hclsyntax.TemplateExpr:
		return interpolate(e, func(hcl.Traversal) (string, bool) { return "", false })
	case *hclsyntax.ParenthesesExpr:
		return literal(e.Expression)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e); name != "" {
			return name, true
		}
		return literal(e.Wrapped)
	case *hclsyntax.LiteralValueExpr:
	case hclsyntax.Expression:
		return "", false
	}
	value, diags := expr.Value(nil)
	if diags.HasErrors() || !value.IsKnown() || value.IsNull() {
		return "", false
	}
	if value.Type() == cty.Number && value.AsBigFloat().MantExp(nil)/64 != 0 {
		return "", false
	}
	value, err := convert.Convert(value, cty.String)
	if err != nil {
		return "", false
	}
	return value.AsString(), true
}

// interpolate returns the text of a template made of literals and of references that lookup knows.
func interpolate(expr hcl.Expression, lookup func(hcl.Traversal) (string, bool)) (string, bool) {
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return lookup(e.Traversal)
	case *hclsyntax.TemplateWrapExpr:
		return interpolate(e.Wrapped, lookup)
	case *hclsyntax.TemplateExpr:
		var text strings.Builder
		for _, part := range e.Parts {
			s, ok := interpolate(part, lookup)
			if !ok {
				return "", false
			}
			text.WriteString(s)
		}
		return text.String(), true
	}
	return literal(expr)
}

// member returns NAME for a reference of the form object.NAME.
func member(reference hcl.Traversal, object string) string {
	if len(reference) == 2 && reference.RootName() == object {
		if step, ok := reference[1].(hcl.TraverseAttr); ok {
			return step.Name
		}
	}
	return ""
}

// written returns an expression as it stands in its file.
func written(file *hcl.File, expr hcl.Expression) string {
	if text, ok := literal(expr); ok {
		return text
	}
	return string(expr.Range().SliceBytes(file.Bytes))
}
