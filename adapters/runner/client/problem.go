package client

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/nigari-dev/nigari/tofu/server/api"
)

// Code says what kind of [Problem] it is. Later servers may add more.
type Code = api.Code

// The codes that callers act on. docs/server.md lists all.
const (
	CodeUnauthenticated    = api.CodeUnauthenticated
	CodePermissionDenied   = api.CodePermissionDenied
	CodeNamespaceDenied    = api.CodeNamespaceDenied
	CodeElevationRequired  = api.CodeElevationRequired
	CodeNotFound           = api.CodeNotFound
	CodeNotShared          = api.CodeNotShared
	CodeUnpublished        = api.CodeUnpublished
	CodeInvalidManifest    = api.CodeInvalidManifest
	CodePreconditionFailed = api.CodePreconditionFailed
	CodeBusy               = api.CodeBusy
	CodeRefused            = api.CodeRefused
	CodeExists             = api.CodeExists
	CodeStaleState         = api.CodeStaleState
)

// Problem is a server's refusal or failure. It is also the error that the library would have returned.
type Problem = api.Problem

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
