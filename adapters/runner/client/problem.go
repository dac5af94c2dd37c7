package client

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/protocol"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Code says what kind of [Problem] it is. Later servers may add more.
type Code string

// The codes that callers act on. docs/server.md lists all.
const (
	CodeUnauthenticated    Code = Code(protocol.CodeUnauthenticated)
	CodePermissionDenied   Code = Code(protocol.CodePermissionDenied)
	CodeNamespaceDenied    Code = Code(protocol.CodeNamespaceDenied)
	CodeElevationRequired  Code = Code(protocol.CodeElevationRequired)
	CodeNotFound           Code = Code(protocol.CodeNotFound)
	CodeNotShared          Code = Code(protocol.CodeNotShared)
	CodeUnpublished        Code = Code(protocol.CodeUnpublished)
	CodeInvalidManifest    Code = Code(protocol.CodeInvalidManifest)
	CodePreconditionFailed Code = Code(protocol.CodePreconditionFailed)
	CodeBusy               Code = Code(protocol.CodeBusy)
	CodeRefused            Code = Code(protocol.CodeRefused)
	CodeExists             Code = Code(protocol.CodeExists)
	CodeStaleState         Code = Code(protocol.CodeStaleState)
)

// Problem is a server's refusal or failure, as RFC 9457 has it.
//
// For [errors.Is] and [errors.As] it is also the error that the library would have returned,
// such as [workspace.ErrNotFound] or [manifest.Errors].
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail,omitempty"`
	// Hint says what to do about it.
	Hint string `json:"hint,omitempty"`
	// Output has the words of OpenTofu or a provider, where one spoke.
	Output string `json:"output,omitempty"`
	// Permission is the one that the caller lacks.
	Permission auth.Permission `json:"permission,omitempty"`
	Faults     manifest.Errors `json:"faults,omitempty"`
}

// Error returns the detail, the hint and the output.
func (p *Problem) Error() string {
	text := p.Detail
	if text == "" {
		text = fmt.Sprintf("the server answered %d %s", p.Status, p.Code)
	}
	if p.Hint != "" {
		text += "; " + p.Hint
	}
	if p.Output != "" {
		text += "\n" + p.Output
	}
	return text
}

// Unwrap returns the library's error for the code, if it has one.
func (p *Problem) Unwrap() error {
	if len(p.Faults) > 0 {
		return p.Faults
	}
	return map[Code]error{
		CodeUnauthenticated: auth.ErrUnauthenticated, CodeNotFound: workspace.ErrNotFound,
		CodePreconditionFailed: workspace.ErrConflict, CodeBusy: workspace.ErrBusy, CodeRefused: workspace.ErrRefused,
		CodeNotShared: workspace.ErrNotShared, CodeUnpublished: errors.Join(workspace.ErrNotFound, workspace.ErrUnpublished),
		CodeExists: access.ErrExists, CodeStaleState: state.ErrStale,
	}[p.Code]
}

// CodeOf returns the code of the [Problem] in err, or "".
func CodeOf(err error) Code {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p.Code
	}
	return ""
}

// ForeignError is an answer that is not nigari's, as from a proxy. Only its status is kept.
type ForeignError struct{ Status int }

func (e *ForeignError) Error() string {
	text := fmt.Sprintf("the answer (%d %s) is not from a nigari server", e.Status, http.StatusText(e.Status))
	if e.Status/100 == 3 {
		return text + ", and a redirect is not followed; give the server's own URL"
	}
	return text + "; check the URL, and any proxy before it"
}
