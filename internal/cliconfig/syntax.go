package cliconfig

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"
	"github.com/hashicorp/hcl/hcl/parser"
	"github.com/hashicorp/hcl/hcl/token"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// maxBrackets bounds the nesting, which the parser does not.
const maxBrackets = 10_000

// A Setting is a block or an argument of the CLI configuration, which is HCL 1 or JSON.
// A block's label is a block within it.
type Setting struct {
	file string
	line int
	Name string

	Children []Setting
	Values   []string // one, or a list's
}

func parse(file string, text []byte) (settings []Setting, err error) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxBrackets {
		return nil, fmt.Errorf("%w: %s has over %d blocks and lists", unpack.ErrTooLarge, file, maxBrackets)
	}
	top := Setting{file: file}
	// HCL 1 panics at some malformed strings.
	defer func() {
		if recover() != nil {
			settings, err = nil, top.Errorf("a string is malformed")
		}
	}()
	parsed, err := hcl.ParseBytes(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		if at, ok := errors.AsType[*parser.PosError](err); ok {
			top.line = at.Pos.Line
		}
		return nil, top.Errorf("the CLI configuration has a syntax error")
	}
	top.fill(parsed.Node)
	return top.Children, nil
}

func (s *Setting) fill(node ast.Node) {
	switch node := node.(type) {
	case *ast.LiteralType:
		s.Values = append(s.Values, tokenText(node.Token))
	case *ast.ListType:
		for _, element := range node.List {
			s.fill(element)
		}
	case *ast.ObjectType:
		s.fill(node.List)
	case *ast.ObjectList:
		for _, item := range node.Items {
			inner := s
			for _, key := range item.Keys {
				inner.Children = append(inner.Children, Setting{file: s.file, line: key.Pos().Line, Name: tokenText(key.Token)})
				inner = &inner.Children[len(inner.Children)-1]
			}
			inner.fill(item.Val)
		}
	}
}

func tokenText(t token.Token) string { return fmt.Sprint(t.Value()) }

// Get returns the child of that name, which is empty if there is none.
func (s Setting) Get(name string) Setting {
	for _, child := range s.Children {
		if child.Name == name {
			return child
		}
	}
	return Setting{file: s.file, line: s.line, Name: name}
}

// Text returns the value of an argument that has just one.
func (s Setting) Text() string {
	if len(s.Values) != 1 {
		return ""
	}
	return s.Values[0]
}

// Errorf returns an error that names the setting's file and line.
func (s Setting) Errorf(format string, args ...any) error {
	place := s.file
	if s.line > 0 {
		place += ":" + strconv.Itoa(s.line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// Unknown refuses a setting that is none of those known in the block named in.
func (s Setting) Unknown(in string, known ...string) error {
	return s.Errorf("%s has no %.80q%s", in, s.Name, nearest.Hint(s.Name, known))
}
