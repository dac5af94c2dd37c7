package manifest

import (
	"fmt"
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
}

// line returns the line of the field at path, or of the nearest field that encloses it.
func (o Origin) line(path string) int {
	for path != "" {
		if line, ok := o.lines[path]; ok {
			return line
		}
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return o.Line
}

func (o Origin) errorf(kind, name, path, format string, args ...any) *Error {
	subject := strings.TrimSpace(strings.ToLower(kind) + " " + name)
	return &Error{File: o.File, Line: o.line(path), Message: subject + ": " + fmt.Sprintf(format, args...)}
}

// Errorf returns a fault of w, placed at a field such as "spec.varsFrom[0].secretRef".
// If the file does not have that field, the nearest one that encloses it gives the line.
func (w *Workspace) Errorf(fieldPath, format string, args ...any) *Error {
	return w.Origin.errorf(KindWorkspace, w.Metadata.Name, fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (p *Provider) Errorf(fieldPath, format string, args ...any) *Error {
	return p.Origin.errorf(KindProvider, p.Metadata.Name, fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (s *Secret) Errorf(fieldPath, format string, args ...any) *Error {
	return s.Origin.errorf(KindSecret, s.Metadata.Name, fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (n *Namespace) Errorf(fieldPath, format string, args ...any) *Error {
	return n.Origin.errorf(KindNamespace, n.Metadata.Name, fieldPath, format, args...)
}

// Errorf is like [Workspace.Errorf].
func (r *RemoteState) Errorf(fieldPath, format string, args ...any) *Error {
	return r.Origin.errorf(KindRemoteState, r.Metadata.Name, fieldPath, format, args...)
}
