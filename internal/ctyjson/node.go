package ctyjson

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"
)

type kind uint8

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString
	kindArray
	kindObject
)

func (k kind) String() string {
	return [...]string{"null", "a bool", "a number", "a string", "an array", "an object"}[k]
}

// Node is a JSON value that has no type yet: in a state, the type follows the value.
// The zero Node is null.
type Node struct {
	kind     kind
	key      string // within an object, normalised as cty will
	text     string
	children []Node
}

// Node reads the next value and keeps it, within the scanner's limits.
func (s *Scanner) Node() (Node, error) { return s.node(0) }

func (s *Scanner) node(depth int) (n Node, err error) {
	if depth > maxNodeDepth {
		return n, tooDeep()
	}
	s.used.Values++
	if s.used.Values > s.limits.Values {
		return n, tooLarge("more than %d values", s.limits.Values)
	}
	add := func(key string) error {
		child, err := s.node(depth + 1)
		child.key = key
		n.children = append(n.children, child)
		return err
	}
	switch s.next() {
	case '[':
		n.kind = kindArray
		err = s.array(func() error { return add("") })
	case '{':
		n.kind = kindObject
		seen := map[string]bool{}
		err = s.object(true, func() error {
			key := cty.NormalizeString(string(s.text))
			if seen[key] {
				return invalid("%s: an object has the same key twice", s.place())
			}
			seen[key] = true
			return add(key)
		})
	default:
		n.kind, err = s.scalar(true)
		n.text = string(s.text)
	}
	return n, err
}

// Member returns what an object holds under key.
func (n Node) Member(key string) (Node, bool) {
	if n.kind == kindObject {
		for _, child := range n.children {
			if child.key == key {
				return child, true
			}
		}
	}
	return Node{}, false
}

// IsNull reports whether n is null.
func (n Node) IsNull() bool { return n.kind == kindNull }

// Text returns the content of a string.
func (n Node) Text() (string, bool) { return n.text, n.kind == kindString }

// Bool returns the value of a bool.
func (n Node) Bool() (value, ok bool) { return n.text == "true", n.kind == kindBool }

// Uint returns the value of a number that is written as a natural number.
func (n Node) Uint() (uint64, bool) {
	u, err := strconv.ParseUint(n.text, 10, 64)
	return u, err == nil && n.kind == kindNumber
}
