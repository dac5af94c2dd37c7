// Package shown finds out whether a word is in plain sight in a module's source or in other public text.
//
// Only a short word counts. In the source it must be in a string that is a name, and not a command or
// a URL, and that nothing marks as secret: not one in a sensitive variable or output, in a call of
// sensitive, or in an attribute that is named like a credential.
package shown

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// maxWord is the length of the longest text that counts as a word.
const maxWord = 32

// Words answers for one run. It is safe for concurrent use.
type Words struct {
	public []string
	files  func() []sourceFile

	mu    sync.Mutex
	known map[string]bool
}

type sourceFile struct {
	text string
	// plain returns its strings that are no secret. Most files are never parsed for that.
	plain func() []string
}

// New reads the configuration in and below dir, within root, once it is first needed.
func New(root, dir string, public []string) *Words {
	return &Words{public: public, known: map[string]bool{}, files: sync.OnceValue(func() []sourceFile { return read(root, dir) })}
}

// Has reports whether a text is a word that is shown.
func (w *Words) Has(text string) bool {
	if len(text) > maxWord || text == "" || strings.ContainsAny(text, " \t\r\n") {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, asked := w.known[text]; !asked {
		// A word is shown just where a mask would hide it.
		holds := mask.New(text).Contains
		w.known[text] = slices.ContainsFunc(w.public, holds) || slices.ContainsFunc(w.files(), func(f sourceFile) bool {
			return strings.Contains(f.text, text) && slices.ContainsFunc(f.plain(), holds)
		})
	}
	return w.known[text]
}

// Found returns the texts for which Has was true, sorted.
func (w *Words) Found() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.known)), func(text string) bool { return !w.known[text] })
}

// read leaves out what it cannot read, whose words then stay masked.
func read(root, dir string) (files []sourceFile) {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return nil
	}
	defer tree.Close()
	_ = fs.WalkDir(tree.FS(), path.Clean(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && (path.Ext(name) == ".tf" || path.Ext(name) == ".tofu") && entry.Type().IsRegular() {
			text, _ := disk.ReadFile(tree.OpenFile, name, maxFile)
			files = append(files, sourceFile{string(text), sync.OnceValue(func() []string { return plainStrings(text) })})
		}
		return nil
	})
	return files
}

// maxFile bounds what is given to HCL's parser.
const maxFile = 1 << 20

var (
	credential = regexp.MustCompile(`(?i)pass|secret|token|credential|key$`)
	nameLike   = regexp.MustCompile(`^[\w./-]+$`)
)

func plainStrings(text []byte) (found []string) {
	file, diags := hclsyntax.ParseConfig(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return nil
	}
	var secret []hcl.Range
	_ = hclsyntax.VisitAll(file.Body.(*hclsyntax.Body), func(node hclsyntax.Node) hcl.Diagnostics {
		secret = append(secret, secretParts(node)...)
		literal, ok := node.(*hclsyntax.LiteralValueExpr)
		if ok && literal.Val.Type() == cty.String && nameLike.MatchString(literal.Val.AsString()) && !slices.ContainsFunc(secret, node.Range().Overlaps) {
			found = append(found, literal.Val.AsString())
		}
		return nil
	})
	return found
}

// secretParts returns what a node marks as secret of itself.
func secretParts(node hclsyntax.Node) (parts []hcl.Range) {
	marked := false
	switch node := node.(type) {
	case *hclsyntax.Block:
		marked = node.Body.Attributes["sensitive"] != nil || strings.Contains(strings.Join(node.Labels, " "), "sensitive") ||
			node.Type == "variable" && slices.ContainsFunc(node.Labels, credential.MatchString)
	case *hclsyntax.Attribute:
		marked = credential.MatchString(node.Name)
	case *hclsyntax.FunctionCallExpr:
		marked = node.Name == "sensitive"
	case *hclsyntax.ObjectConsExpr:
		for _, item := range node.Items {
			if credential.MatchString(hcl.ExprAsKeyword(item.KeyExpr)) {
				parts = append(parts, item.ValueExpr.Range())
			}
		}
	}
	if marked {
		return []hcl.Range{node.Range()}
	}
	return parts
}
