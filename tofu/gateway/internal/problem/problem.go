// Package problem is the gateway's one form of error: an RFC 9457 problem.
package problem

import (
	"fmt"
	"net/http"
	"strings"
)

// A Problem is an error that is safe to show to the caller.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
	Hint   string `json:"hint,omitempty"`
	// Output is what the provider said, less secrets.
	Output string  `json:"output,omitempty"`
	Errors []Fault `json:"errors,omitempty"`
	// Attributes are those whose change needs a replacement.
	Attributes []string `json:"attributes,omitempty"`
	// ID names an object that exists in spite of the failure.
	ID        string `json:"id,omitempty"`
	Retryable bool   `json:"retryable"`
}

// A Fault is one mistake in a request. The path of the whole body is empty.
type Fault struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// New returns a problem whose title is the status's name.
func New(status int, code, format string, args ...any) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request that does not match the contract.
func Invalid(faults ...Fault) *Problem {
	p := New(http.StatusBadRequest, "invalid_request", "%s", strings.TrimPrefix(faults[0].Path+": "+faults[0].Message, ": "))
	if len(faults) > 1 {
		p.Detail += fmt.Sprintf(" (and %d more)", len(faults)-1)
	}
	p.Errors = faults
	return p
}

// At is [Invalid] for one fault.
func At(path, format string, args ...any) *Problem {
	return Invalid(Fault{Path: path, Message: fmt.Sprintf(format, args...)})
}

// NotFound returns a 404.
func NotFound(format string, args ...any) *Problem {
	return New(http.StatusNotFound, "not_found", format, args...)
}

// Unavailable returns a 503, which is worth another try.
func Unavailable(code, format string, args ...any) *Problem {
	p := New(http.StatusServiceUnavailable, code, format, args...)
	p.Retryable = true
	return p
}

// WithHint says what to do next, and returns p.
func (p *Problem) WithHint(hint string) *Problem {
	p.Hint = hint
	return p
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }
