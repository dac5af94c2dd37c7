package manifest

import (
	"encoding/json"
	"strings"
)

// Origin says where an object was written. It is zero for one built in Go or read from a store.
type Origin struct {
	// File is the file's name as the user gave it.
	File string
	// Dir is the absolute folder that the object's relative paths start from.
	Dir string
	// Line is the object's first line.
	Line int

	lines map[string]int // by field path
	// defaults are the files that have given it fields. Their lines are counted on from fileSpan times their number, from 1.
	defaults []string
}

type originJSON struct {
	File     string         `json:"file,omitempty"`
	Line     int            `json:"line,omitempty"`
	Lines    map[string]int `json:"lines,omitempty"`
	Defaults []string       `json:"defaults,omitempty"`
}

// MarshalJSON keeps what places a fault, and not Dir, which means nothing on another machine.
func (o Origin) MarshalJSON() ([]byte, error) {
	return json.Marshal(originJSON{o.File, o.Line, o.lines, o.defaults})
}

// UnmarshalJSON reads what [Origin.MarshalJSON] writes.
func (o *Origin) UnmarshalJSON(data []byte) error {
	var in originJSON
	err := json.Unmarshal(data, &in)
	*o = Origin{File: in.File, Line: in.Line, lines: in.Lines, defaults: in.Defaults}
	return err
}

// fileSpan is more lines than a file can have.
const fileSpan = 1 << 24

// place returns the file that one of the object's lines is in, and its number there.
func (o Origin) place(line int) (string, int) {
	if n := line / fileSpan; n >= 1 && n <= len(o.defaults) {
		return o.defaults[n-1], line % fileSpan
	}
	return o.File, line
}

// line returns the line of the field at path, or of the nearest field that encloses it.
func (o Origin) line(path string) int {
	for ; path != ""; path = enclosing(path) {
		if line, ok := o.lines[path]; ok {
			return line
		}
	}
	return o.Line
}

// enclosing returns the path of the field that holds the one at path.
// It skips the tail of an overlong key, so that a walk outwards stays short.
func enclosing(path string) string {
	return path[:max(0, strings.LastIndexAny(path[:min(len(path), 512)], ".["))]
}

// Errorf returns a fault of w, placed at a field such as "spec.varsFrom[0].secretRef".
// If the file does not have that field, the nearest one that encloses it gives the line.
func (w *Workspace) Errorf(fieldPath, format string, args ...any) *Error {
	return w.header().errorf(fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (p *Provider) Errorf(fieldPath, format string, args ...any) *Error {
	return p.header().errorf(fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (s *Secret) Errorf(fieldPath, format string, args ...any) *Error {
	return s.header().errorf(fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (n *Namespace) Errorf(fieldPath, format string, args ...any) *Error {
	return n.header().errorf(fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (r *RemoteState) Errorf(fieldPath, format string, args ...any) *Error {
	return r.header().errorf(fieldPath, format, args...)
}
