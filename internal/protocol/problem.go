package protocol

import (
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Code says what kind of [Problem] it is. Later servers may add more.
type Code string

// Problem is a refusal or a failure as the server writes it, by RFC 9457. Package client reads it
// into a type of its own, which is part of its API.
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

func (p *Problem) Error() string { return p.Detail }
