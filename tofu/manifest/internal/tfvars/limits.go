package tfvars

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/yamlfile"
)

const (
	// HCL's lexer takes a hundred bytes a token.
	maxSize = 1 << 20
	// Its parser and evaluator recurse on brackets and operators with no bound of their own.
	maxDepth     = 100
	maxOperators = 10_000
	// It joins the pieces of a string in quadratic time. Each line, $ and % starts a piece.
	maxPieces = 5000
)

// checkLimits refuses what would cost more than its size warrants.
func checkLimits(text []byte) *yamlfile.Error {
	if len(text) > maxSize+len("\n") { // the line end is the caller's
		return &yamlfile.Error{Message: fmt.Sprintf("the file is larger than %d MiB; split it, or write JSON", maxSize>>20)}
	}
	tokens, _ := hclsyntax.LexConfig(text, "", hcl.InitialPos)
	var meter tokenMeter
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNewline || token.Type == hclsyntax.TokenComment {
			continue
		}
		meter.count(token.Type)
		if message := meter.refusal(token); message != "" {
			return &yamlfile.Error{Line: token.Range.Start.Line, Message: message}
		}
		meter.previous = token.Type
	}
	return nil
}

type tokenMeter struct {
	closers   []hclsyntax.TokenType // of the brackets that are open
	operators int
	pieces    int // of literal text, in a row
	previous  hclsyntax.TokenType
}

func (m *tokenMeter) count(t hclsyntax.TokenType) {
	m.pieces++
	if t != hclsyntax.TokenStringLit && t != hclsyntax.TokenQuotedLit {
		m.pieces = 0
	}
	switch t {
	case hclsyntax.TokenOBrace:
		m.closers = append(m.closers, hclsyntax.TokenCBrace)
	case hclsyntax.TokenOBrack:
		m.closers = append(m.closers, hclsyntax.TokenCBrack)
	case hclsyntax.TokenOParen:
		m.closers = append(m.closers, hclsyntax.TokenCParen)
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		m.closers = append(m.closers, hclsyntax.TokenTemplateSeqEnd)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
		if last := len(m.closers) - 1; last >= 0 && m.closers[last] == t {
			m.closers = m.closers[:last]
		}
	case hclsyntax.TokenMinus:
		if m.previous != hclsyntax.TokenEqual && m.previous != hclsyntax.TokenComma { // not a number's sign
			m.operators++
		}
	case hclsyntax.TokenBang, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPlus, hclsyntax.TokenPercent,
		hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual,
		hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		m.operators++
	}
}

func (m *tokenMeter) refusal(token hclsyntax.Token) string {
	loop := string(token.Bytes) == "for" && (m.previous == hclsyntax.TokenOBrack || m.previous == hclsyntax.TokenOBrace)
	switch {
	case loop, token.Type == hclsyntax.TokenQuestion, token.Type == hclsyntax.TokenTemplateControl:
		// A few nested loops fill any memory, and a condition compares its two types in quadratic time.
		return "a file of variables cannot have a loop or a condition; write the values out"
	case len(m.closers) > maxDepth:
		return fmt.Sprintf("nested more than %d levels deep", maxDepth)
	case m.operators > maxOperators:
		return fmt.Sprintf("the file has more than %d operators", maxOperators)
	case m.pieces > maxPieces:
		return fmt.Sprintf("a string has more than %d lines, $ and %% signs; write JSON or YAML", maxPieces)
	case token.Type == hclsyntax.TokenNumberLit:
		if _, err := ctyjson.ParseNumber(string(token.Bytes)); err != nil {
			return "a number is malformed or out of range; text goes in double quotes"
		}
	}
	return ""
}
