package yamlfile

import "fmt"

// The limits on one file. Below them, cost is linear in its size with aliases expanded.
const (
	// MaxSize is the most bytes.
	MaxSize = 8 << 20

	maxDepth    = 100
	maxValues   = 1_000_000
	maxExpanded = 4 * MaxSize // bytes of text, with aliases expanded
)

// MaxErrors is the number of faults after which reading stops.
const MaxErrors = 1000

// Kind is the type of a [Node].
type Kind uint8

// The values of [Kind].
const (
	Null Kind = iota
	Bool
	Number
	Text
	List
	Map
)

// String returns the kind as a message names it.
func (k Kind) String() string {
	return [...]string{"null", "true or false", "a number", "text", "a list", "a map"}[k]
}

// Node is one value of a file. An alias is the very Node of its anchor, so treat it as read-only.
type Node struct {
	Kind Kind
	Line int
	// Text is a scalar as it was typed, less quotes and escapes.
	Text  string
	Items []*Node
	// Fields are in the file's order, followed by those that merge keys add.
	// A name that was written twice is here twice.
	Fields []Field

	unquoted bool
}

// Field is one entry of a map.
type Field struct {
	Name  string
	Line  int
	Value *Node
}

// Get returns the value of the first field of that name. It returns nil if
// there is none, or if n is nil or no map.
func (n *Node) Get(name string) *Node {
	if n != nil {
		for _, f := range n.Fields {
			if f.Name == name {
				return f.Value
			}
		}
	}
	return nil
}

// Scalar returns n as text, or "" if it is nil, null, a list or a map.
func (n *Node) Scalar() string {
	if n == nil || n.Kind == Null {
		return ""
	}
	return n.Text
}

// Error is one fault in a file.
type Error struct {
	// Line is 0 for a fault of the whole file.
	Line int
	// Path is the field that was left unread, as in "spec.imports[0].id", if any.
	Path    string
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

func errorAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Message: fmt.Sprintf(format, args...)}
}

func tooDeep(line int) *Error {
	return errorAt(line, "nested more than %d levels deep", maxDepth)
}
