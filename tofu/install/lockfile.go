package install

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

const (
	lockName     = ".terraform.lock.hcl"
	maxLockBytes = 1 << 20
	maxLockDepth = 16
)

// lock is a lock file's entry for one provider.
type lock struct {
	version versions.Version
	hashes  []string
}

// findLock returns a provider's entry, or nil if there is none.
func findLock(text []byte, a Address) (*lock, error) {
	if len(text) > maxLockBytes {
		return nil, fmt.Errorf("%w: the lock file is over 1 MiB", ErrTooLarge)
	}
	if err := literalOnly(text); err != nil {
		return nil, err
	}
	file, diags := hclsyntax.ParseConfig(text, lockName, hcl.InitialPos)
	if diags.HasErrors() {
		return nil, diags
	}
	var content struct {
		Providers []struct {
			Address string    `hcl:"address,label"`
			Version string    `hcl:"version"`
			Hashes  []string  `hcl:"hashes,optional"`
			Place   hcl.Range `hcl:",def_range"`
			Rest    hcl.Body  `hcl:",remain"`
		} `hcl:"provider,block"`
		Rest hcl.Body `hcl:",remain"`
	}
	if diags := gohcl.DecodeBody(file.Body, nil, &content); diags.HasErrors() {
		return nil, diags
	}
	var found, inherited *lock
	for _, entry := range content.Providers {
		other, err := ParseAddress(entry.Address)
		version, ok := parseVersion(entry.Version)
		switch line := entry.Place.Start.Line; {
		case err != nil:
			return nil, fmt.Errorf("%s:%d: %w", lockName, line, err)
		case ok && a.inherits(other):
			inherited = &lock{version: version} // the two registries' packages differ
		case other != a:
		case !ok:
			return nil, fmt.Errorf("%s:%d: %.80q is not a version", lockName, line, entry.Version)
		case found != nil:
			return nil, fmt.Errorf("%s:%d: the provider is locked twice", lockName, line)
		default:
			found = &lock{version, entry.Hashes}
		}
	}
	return cmp.Or(found, inherited), nil
}

// inherits reports whether OpenTofu gives a the version of other, if a lock file has no entry for a.
func (a Address) inherits(other Address) bool {
	return a == Address{"registry.opentofu.org", "hashicorp", other.Type} && other == Address{"registry.terraform.io", "hashicorp", a.Type}
}

// literalOnly keeps computation and deep nesting from HCL's parser, which bounds neither.
// A lock file has no use for them.
func literalOnly(text []byte) error {
	tokens, _ := hclsyntax.LexConfig(bytes.TrimPrefix(text, []byte("\ufeff")), lockName, hcl.InitialPos)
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
			return fmt.Errorf("%s:%d: unexpected %.20q; a lock file holds only blocks of quoted text", lockName, token.Range.Start.Line, token.Bytes)
		}
	}
	return nil
}
