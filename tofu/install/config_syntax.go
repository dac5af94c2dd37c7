package install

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
)

// maxBrackets bounds the nesting, which the parser does not.
const maxBrackets = 10_000

// A setting is a block or an argument of the CLI configuration, which is HCL 1 or JSON.
// A block's label is a block within it.
type setting struct {
	file string
	line int
	name string

	children []setting
	values   []string // one, or a list's
}

// parseSettings quotes none of the text in its errors, since it holds tokens.
func parseSettings(file string, text []byte) (settings []setting, err error) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxBrackets {
		return nil, fmt.Errorf("%w: %s has over %d blocks and lists", ErrTooLarge, file, maxBrackets)
	}
	top := setting{file: file}
	// HCL 1 panics at some malformed strings.
	defer func() {
		if recover() != nil {
			settings, err = nil, top.errorf("a string is malformed")
		}
	}()
	parsed, err := hcl.ParseBytes(bytes.TrimPrefix(text, []byte("\ufeff")))
	if err != nil {
		if at, ok := errors.AsType[*parser.PosError](err); ok {
			top.line = at.Pos.Line
		}
		return nil, top.errorf("the CLI configuration has a syntax error")
	}
	top.fill(parsed.Node)
	return top.children, nil
}

func (s *setting) fill(node ast.Node) {
	switch node := node.(type) {
	case *ast.LiteralType:
		s.values = append(s.values, tokenText(node.Token))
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
				inner.children = append(inner.children, setting{file: s.file, line: key.Pos().Line, name: tokenText(key.Token)})
				inner = &inner.children[len(inner.children)-1]
			}
			inner.fill(item.Val)
		}
	}
}

func tokenText(t token.Token) string { return fmt.Sprint(t.Value()) }

// get returns the child of that name, which is empty if there is none.
func (s setting) get(name string) setting {
	for _, child := range s.children {
		if child.name == name {
			return child
		}
	}
	return setting{file: s.file, line: s.line, name: name}
}

func (s setting) text() string {
	if len(s.values) != 1 {
		return ""
	}
	return s.values[0]
}

func (s setting) errorf(format string, args ...any) error {
	place := s.file
	if s.line > 0 {
		place += ":" + strconv.Itoa(s.line)
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

func (s setting) unknown(in string, known ...string) error {
	return s.errorf("%s has no %.80q%s", in, s.name, nearest.Hint(s.name, known))
}
