// Package workspacename finds where a module asks for the name of OpenTofu's own workspace,
// which in a run is always "default".
package workspacename

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var (
	// mention also matches in comments and text.
	mention = regexp.MustCompile(`\b(terraform|tofu)\s*(\.\s*|\[\s*\\?")workspace\b`)
	// interpolated is a mention where JSON has expressions.
	interpolated = regexp.MustCompile(`[$%]\{.*` + mention.String())
)

// Line returns the first line of a configuration file that refers to terraform.workspace or
// tofu.workspace, or 0 if none does.
func Line(filename string, text []byte) int {
	if !bytes.Contains(text, []byte("workspace")) || !mention.Match(text) {
		return 0
	}
	if strings.HasSuffix(filename, ".json") {
		at := interpolated.FindIndex(text)
		if at == nil {
			return 0
		}
		return 1 + bytes.Count(text[:at[0]], []byte("\n"))
	}
	tokens, _ := hclsyntax.LexConfig(text, filename, hcl.InitialPos) // OpenTofu explains bad syntax
	for i, token := range tokens {
		isAttribute := i > 0 && tokens[i-1].Type == hclsyntax.TokenDot
		if !isAttribute && isReference(tokens[i:]) {
			return token.Range.Start.Line
		}
	}
	return 0
}

func isReference(tokens hclsyntax.Tokens) bool {
	if object := string(tokens[0].Bytes); tokens[0].Type != hclsyntax.TokenIdent || object != "terraform" && object != "tofu" {
		return false
	}
	rest := tokens[1:]
	switch {
	case len(rest) > 1 && rest[0].Type == hclsyntax.TokenDot:
		return string(rest[1].Bytes) == "workspace"
	case len(rest) > 2 && rest[0].Type == hclsyntax.TokenOBrack:
		return string(rest[2].Bytes) == "workspace"
	}
	return false
}
