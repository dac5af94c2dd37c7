package api

import (
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Code says what kind of [Problem] it is. Later servers may add more.
type Code string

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
	// Details, if it is set, is about the Workspace that Key names.
	Key     manifest.Key      `json:"key,omitzero"`
	Details *manifest.Details `json:"details,omitempty"`
}

// The codes that callers act on. docs/server.md lists all.
const (
	CodeUnauthenticated    Code = "unauthenticated"
	CodePermissionDenied   Code = Code(auth.LacksPermission)
	CodeNamespaceDenied    Code = Code(auth.LacksNamespace)
	CodeElevationRequired  Code = Code(auth.LacksElevation)
	CodeNotFound           Code = "not_found"
	CodeNotShared          Code = "outputs_not_shared"
	CodeUnpublished        Code = "outputs_not_published"
	CodeInvalidManifest    Code = "invalid_manifest"
	CodePreconditionFailed Code = "precondition_failed"
	CodeBusy               Code = "workspace_busy"
	CodeRefused            Code = "refused"
	CodeExists             Code = "already_exists"
	CodeStaleState         Code = "stale_state"
)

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
	kind := map[Code]error{
		CodeUnauthenticated: auth.ErrUnauthenticated, CodeNotFound: workspace.ErrNotFound,
		CodePreconditionFailed: workspace.ErrConflict, CodeBusy: workspace.ErrBusy, CodeRefused: workspace.ErrRefused,
		CodeNotShared: workspace.ErrNotShared, CodeUnpublished: errors.Join(workspace.ErrNotFound, workspace.ErrUnpublished),
		CodeExists: access.ErrExists, CodeStaleState: state.ErrStale,
	}[p.Code]
	if p.Details != nil {
		return &workspace.Error{Kind: kind, Message: p.Detail, Key: p.Key, Details: p.Details}
	}
	return kind
}
