package lockfile

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Name is the file's name in a module's folder.
const Name = ".terraform.lock.hcl"

// Entry is a block of a lock file.
type Entry struct {
	Address, Version string
	Hashes           []string
	Line             int

	Text   []byte    // the whole block
	hashes hcl.Range // where the list stands in the file
}

// Parse returns the entries in the order of the file.
func Parse(data []byte) ([]Entry, error) {
	if err := literalOnly(data); err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(data, Name, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	var entries []Entry
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "provider" || len(block.Labels) != 1 {
			continue
		}
		e := Entry{Address: block.Labels[0], Line: block.Range().Start.Line, Text: block.Range().SliceBytes(data)}
		if attr, ok := block.Body.Attributes["version"]; ok {
			diags = diags.Extend(gohcl.DecodeExpression(attr.Expr, nil, &e.Version))
		}
		if attr, ok := block.Body.Attributes["hashes"]; ok {
			e.hashes = attr.Expr.Range()
			diags = diags.Extend(gohcl.DecodeExpression(attr.Expr, nil, &e.Hashes))
		}
		entries = append(entries, e)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	return entries, nil
}

const maxLockDepth = 16

// literalOnly keeps computation and deep nesting from HCL's parser, which bounds neither.
// A lock file has no use for them.
func literalOnly(text []byte) error {
	tokens, _ := hclsyntax.LexConfig(bytes.TrimPrefix(text, []byte("\ufeff")), Name, hcl.InitialPos)
	depth := 0
	for _, token := range tokens {
		plain := true
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack:
			depth--
		case hclsyntax.TokenIdent:
			plain = string(token.Bytes) != "for"
		default:
			plain = slices.Contains([]hclsyntax.TokenType{
				hclsyntax.TokenEqual, hclsyntax.TokenComma, hclsyntax.TokenOQuote, hclsyntax.TokenCQuote,
				hclsyntax.TokenQuotedLit, hclsyntax.TokenComment, hclsyntax.TokenNewline, hclsyntax.TokenEOF,
			}, token.Type)
		}
		if !plain || depth < 0 || depth > maxLockDepth {
			return fmt.Errorf("%s:%d: unexpected %.20q; a lock file holds only blocks of quoted text", Name, token.Range.Start.Line, token.Bytes)
		}
	}
	return nil
}

// Find returns the entry of a provider, by its whole address.
func Find(entries []Entry, address string) (Entry, bool) {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Address == address })
	if i < 0 {
		return Entry{}, false
	}
	return entries[i], true
}

// WithHashes returns the lock file with more checksums for one of its entries.
func WithHashes(data []byte, e Entry, more []string) []byte {
	all := slices.Concat(e.Hashes, more)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) == len(e.Hashes) || e.hashes.Empty() {
		return data
	}
	list := []byte("[\n")
	for _, hash := range all {
		list = fmt.Appendf(list, "    %q,\n", hash)
	}
	return slices.Concat(data[:e.hashes.Start.Byte], list, []byte("  ]"), data[e.hashes.End.Byte:])
}
