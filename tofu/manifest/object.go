package manifest

import (
	"errors"
	"fmt"
	"strings"
)

// Object is a pointer to a manifest of any kind, such as a [*Workspace]. Only this package has such types.
type Object interface {
	// Errorf is as [Workspace.Errorf].
	Errorf(fieldPath, format string, args ...any) *Error

	header() header
	// check finds the faults of what lies outside the header.
	check(*checker)
}

// Header is what objects of all kinds have. Its pointers lead into the object.
type Header struct {
	Kind     string
	Metadata *Metadata
	Origin   *Origin
}

// HeaderOf returns an object's header. Its Kind is that of the Go type, whatever the object's own field says.
func HeaderOf(o Object) Header {
	h := o.header()
	return Header{h.kind, h.metadata, h.origin}
}

// header points at what all kinds have.
type header struct {
	kind       string // that of the Go type
	apiVersion *string
	kindField  *string
	metadata   *Metadata
	origin     *Origin
}

func (w *Workspace) header() header {
	return header{KindWorkspace, &w.APIVersion, &w.Kind, &w.Metadata, &w.Origin}
}

func (p *Provider) header() header {
	return header{KindProvider, &p.APIVersion, &p.Kind, &p.Metadata, &p.Origin}
}

func (s *Secret) header() header {
	return header{KindSecret, &s.APIVersion, &s.Kind, &s.Metadata, &s.Origin}
}

func (n *Namespace) header() header {
	return header{KindNamespace, &n.APIVersion, &n.Kind, &n.Metadata, &n.Origin}
}

func (r *RemoteState) header() header {
	return header{KindRemoteState, &r.APIVersion, &r.Kind, &r.Metadata, &r.Origin}
}

func (h header) wantAPIVersion() string {
	if h.kind == KindSecret {
		return SecretAPIVersion
	}
	return APIVersion
}

// String returns "workspace app", or only the kind if the name is not fit to print.
func (h header) String() string {
	if !isName(h.metadata.Name) {
		return strings.ToLower(h.kind)
	}
	return strings.ToLower(h.kind) + " " + h.metadata.Name
}

func (h header) errorf(path, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	file, line := h.origin.place(h.origin.line(path))
	return &Error{File: file, Line: line, Message: h.String() + ": " + err.Error(), Err: errors.Unwrap(err)}
}

// at returns " at FILE:LINE" for a field, or nothing if that is not known.
func (h header) at(path string) string {
	if where := position(h.origin.place(h.origin.line(path))); where != "" {
		return " at " + where
	}
	return ""
}
