package reference

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// comments holds what reflection cannot see of some packages' types.
type comments struct {
	docs      map[string]string   // by "Type" and "Type.Field"
	values    map[string][]string // a type's constants
	constants map[string]string   // their values, by name
}

func readComments(dirs ...string) (*comments, error) {
	c := &comments{docs: map[string]string{}, values: map[string][]string{}, constants: map[string]string{}}
	for _, dir := range dirs {
		files, _ := filepath.Glob(filepath.Join(dir, "*.go")) // the pattern is sound
		for _, name := range files {
			file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
			if err != nil {
				return nil, err
			}
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.GenDecl); ok && !strings.HasSuffix(name, "_test.go") {
					c.read(file.Name.Name+".", decl)
				}
			}
		}
	}
	return c, nil
}

func (c *comments) read(prefix string, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			c.docs[prefix+spec.Name.Name] = decl.Doc.Text()
			if s, ok := spec.Type.(*ast.StructType); ok {
				for _, field := range s.Fields.List {
					for _, name := range field.Names {
						c.docs[prefix+spec.Name.Name+"."+name.Name] = field.Doc.Text()
					}
				}
			}
		case *ast.ValueSpec:
			kind, typed := spec.Type.(*ast.Ident)
			if !typed || decl.Tok != token.CONST || len(spec.Values) != 1 {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				value, _ := strconv.Unquote(literal.Value)
				c.values[prefix+kind.Name] = append(c.values[prefix+kind.Name], value)
				c.constants[spec.Names[0].Name] = value
			}
		}
	}
}

var goName = regexp.MustCompile(`(?:\b(?:the|a|an|The|A|from|other|Other) )?\[?\b[A-Z]\w*\b\]?`)

// inUsersWords spells a comment's fields and constants as a manifest does.
func (c *comments) inUsersWords(comment string, fields map[string]string) string {
	return goName.ReplaceAllStringFunc(strings.Join(strings.Fields(comment), " "), func(word string) string {
		name := strings.Trim(word, "[]")
		if value, ok := c.constants[name]; ok && name != word {
			return "`" + value + "`"
		}
		if spelt, ok := fields[word]; ok { // after an article, it is a noun
			return "`" + spelt + "`"
		}
		return word
	})
}
