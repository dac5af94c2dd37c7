package manifest

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

const (
	// HCL's lexer takes a hundred bytes a token, so its files have a limit of their own.
	maxTFVarsSize = 1 << 20
	// HCL's parser and evaluator recurse on brackets and operators with no bound of their own.
	maxTFVarsDepth     = 100
	maxTFVarsOperators = 10_000
)

func parseTFVars(data []byte) (map[string]Value, []*yamlfile.Error) {
	text, fault := yamlfile.Clean(data)
	if fault == nil {
		text = append(text[:len(text):len(text)], '\n') // a heredoc cannot end the file
		fault = checkTFVarsLimits(text)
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
	vars := make(map[string]Value, len(attributes))
	for name, attribute := range sorted(attributes) {
		value, err := evaluate(attribute.Expr)
		if err != nil && len(faults) < yamlfile.MaxErrors {
			faults = append(faults, &yamlfile.Error{Line: attribute.Range.Start.Line, Message: fmt.Sprintf("variable %.80s: %v", name, err)})
		}
		vars[name] = Value{value}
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

// checkTFVarsLimits refuses what would cost more than its size: deep nesting,
// huge exponents, and loops, of which a few nested ones fill any memory.
func checkTFVarsLimits(text []byte) *yamlfile.Error {
	if len(text) > maxTFVarsSize {
		return &yamlfile.Error{Message: fmt.Sprintf("the file is larger than %d MiB; split it, or write JSON", maxTFVarsSize>>20)}
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	var open []hclsyntax.TokenType
	operators, previous := 0, hclsyntax.TokenNil
	for _, token := range tokens {
		message := ""
		switch token.Type {
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			continue
		case hclsyntax.TokenOBrace:
			open = append(open, hclsyntax.TokenCBrace)
		case hclsyntax.TokenOBrack:
			open = append(open, hclsyntax.TokenCBrack)
		case hclsyntax.TokenOParen:
			open = append(open, hclsyntax.TokenCParen)
		case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			open = append(open, hclsyntax.TokenTemplateSeqEnd)
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if len(open) > 0 && open[len(open)-1] == token.Type {
				open = open[:len(open)-1]
			}
		case hclsyntax.TokenIdent:
			opens := previous == hclsyntax.TokenOBrack || previous == hclsyntax.TokenOBrace || previous == hclsyntax.TokenTemplateControl
			if opens && string(token.Bytes) == "for" {
				message = "a file of variables cannot have a for expression; write the values out"
			}
		case hclsyntax.TokenNumberLit:
			if _, err := ctyjson.ParseNumber(string(token.Bytes)); err != nil {
				message = "a number is malformed or out of range; text goes in double quotes"
			}
		}
		if isOperator(token.Type, previous) {
			operators++
		}
		switch {
		case len(open) > maxTFVarsDepth:
			message = fmt.Sprintf("nested more than %d levels deep", maxTFVarsDepth)
		case operators > maxTFVarsOperators:
			message = fmt.Sprintf("the file has more than %d operators", maxTFVarsOperators)
		}
		if message != "" {
			return &yamlfile.Error{Line: token.Range.Start.Line, Message: message}
		}
		previous = token.Type
	}
	return nil
}

func isOperator(t, previous hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenMinus: // not a negative number's sign
		return previous != hclsyntax.TokenEqual && previous != hclsyntax.TokenComma
	case hclsyntax.TokenBang, hclsyntax.TokenQuestion, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPlus, hclsyntax.TokenPercent,
		hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenTemplateControl,
		hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		return true
	}
	return false
}
