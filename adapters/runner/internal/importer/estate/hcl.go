package estate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// maxFile bounds each file that an importer reads, and maxDepth how deeply its brackets nest.
const (
	maxFile  = 4 << 20
	maxDepth = 200
)

// ReadFile reads a regular file of a bounded size.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("there is no file %s", path)
	}
	if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s is no regular file of up to %d MiB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

// Parse returns the body of an HCL file, or the place and the summary of its first error.
func Parse(name string, data []byte) (*hclsyntax.Body, *hcl.Diagnostic) {
	tokens, _ := hclsyntax.LexConfig(data, name, hcl.InitialPos)
	depth := 0
	for _, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth--
		}
		if depth > maxDepth {
			return nil, &hcl.Diagnostic{Summary: "It is nested too deeply", Subject: &token.Range}
		}
	}
	file, problems := hclsyntax.ParseConfig(data, name, hcl.InitialPos)
	if problems.HasErrors() {
		if problems[0].Subject == nil {
			problems[0].Subject = &hcl.Range{Filename: name}
		}
		return nil, problems[0]
	}
	return file.Body.(*hclsyntax.Body), nil
}

// Blocks returns those of one type.
func Blocks(body *hclsyntax.Body, kind string) hclsyntax.Blocks {
	return slices.DeleteFunc(slices.Clone(body.Blocks), func(b *hclsyntax.Block) bool { return b.Type != kind })
}

// IsModuleFile reports whether OpenTofu reads a file of that name as a part of the module.
func IsModuleFile(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(name, ".json"))
	return (extension == ".tf" || extension == ".tofu") && !strings.HasPrefix(name, ".")
}

// ModuleFiles returns the paths of a module's own files.
func ModuleFiles(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a folder that cannot be read is no module
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); IsModuleFile(entry.Name()) && IsFile(path) {
			paths = append(paths, path)
		}
	}
	return paths
}
