package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/httpproblem"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// statusHungUp is for the logs alone: the client is gone.
const statusHungUp = 499

func problem(status int, code api.Code, format string, args ...any) *api.Problem {
	return &api.Problem{
		Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...),
	}
}

func invalid(format string, args ...any) *api.Problem {
	return problem(http.StatusBadRequest, "invalid_request", format, args...)
}

func tooMany(format string, args ...any) *api.Problem {
	return problem(http.StatusTooManyRequests, "too_many_requests", format, args...)
}

func writeProblem(w http.ResponseWriter, p *api.Problem) {
	switch {
	case p.Status == http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="nigari"`)
	case p.Code == api.CodeBusy:
		w.Header().Set("Retry-After", "1")
	}
	httpproblem.Write(w, p.Status, p)
}

// fail audits and answers an error, unless the answer has begun.
func (c *call) fail(err error) {
	p := c.explain(err)
	if explained, ok := errors.AsType[*workspace.Error](err); ok && explained.Details != nil {
		p.Key, p.Details = explained.Key, explained.Details
	}
	if c.w.status != 0 {
		return
	}
	refusal := p.Status == http.StatusForbidden
	// Each refusal is logged, or counted against an address, so neither may come without end.
	if (refusal || p.Status == http.StatusUnauthorized) && !c.server.callers.mayFail(c) {
		p = tooMany("too many requests were refused")
	} else if refusal && c.who.Name != "" {
		c.auditOrLog(access.Denied, string(p.Code)+" "+string(p.Permission))
	} else if c.changes() && c.route.ID != "execInput" && p.Status != http.StatusTooManyRequests && p.Code != api.CodeBusy {
		c.auditOrLog(access.Failed, string(p.Code))
	}
	if c.showProblem != nil {
		c.showProblem(p)
		return
	}
	writeProblem(c.w, p)
}

// explain turns an error into what the caller may know of it.
func (c *call) explain(err error) *api.Problem {
	if refusal := lostAccess(c.ctx); refusal != nil {
		err = refusal
	}
	if p, ok := errors.AsType[*api.Problem](err); ok {
		return p
	}
	if denied, ok := errors.AsType[*auth.DeniedError](err); ok {
		p := problem(http.StatusForbidden, api.Code(denied.Lacks), "%s", denied.Reason())
		p.Hint, p.Permission = denied.Hint(), denied.Permission
		return p
	}
	if faults, ok := errors.AsType[manifest.Errors](err); ok && len(faults) > 0 {
		p := problem(http.StatusUnprocessableEntity, api.CodeInvalidManifest, "%v", faults[:min(len(faults), 20)])
		p.Faults = faults
		return p
	}
	if remote, ok := errors.AsType[*workspace.RemoteStateError](err); ok {
		if !c.who.Reaches(remote.Key.Namespace) { // its URL is its owner's business
			err = fmt.Errorf("the state behind %s cannot be read; its owner can see why", remote.Key)
		}
		return problem(http.StatusFailedDependency, api.Code(remote.Code), "%v", err)
	}
	if _, ok := errors.AsType[*state.LockedError](err); ok {
		return problem(http.StatusLocked, "state_locked", "%v", err)
	}
	for _, known := range []struct {
		err    error
		status int
		code   api.Code
	}{
		{auth.ErrUnauthenticated, http.StatusUnauthorized, api.CodeUnauthenticated},
		{workspace.ErrBusy, http.StatusConflict, api.CodeBusy},
		{workspace.ErrConflict, http.StatusPreconditionFailed, api.CodePreconditionFailed},
		{workspace.ErrRefused, http.StatusConflict, api.CodeRefused},
		{workspace.ErrNotShared, http.StatusForbidden, api.CodeNotShared},
		{workspace.ErrUnpublished, http.StatusNotFound, api.CodeUnpublished},
		{workspace.ErrNotFound, http.StatusNotFound, api.CodeNotFound},
		{access.ErrNotFound, http.StatusNotFound, api.CodeNotFound},
		{sso.ErrNotFound, http.StatusNotFound, api.CodeNotFound},
		{access.ErrExists, http.StatusConflict, api.CodeExists},
		{access.ErrInvalid, http.StatusBadRequest, "invalid_request"},
		{state.ErrStale, http.StatusConflict, api.CodeStaleState},
		{state.ErrNotLocked, http.StatusConflict, api.CodeRefused},
		{state.ErrInvalid, http.StatusBadRequest, "invalid_request"},
		{state.ErrTooLarge, http.StatusRequestEntityTooLarge, "too_large"},
	} {
		if errors.Is(err, known.err) {
			return problem(known.status, known.code, "%v", err)
		}
	}
	if c.ctx.Err() != nil {
		if errors.Is(context.Cause(c.ctx), errStopping) {
			return problem(http.StatusServiceUnavailable, "not_ready", "%v", errStopping)
		}
		return problem(statusHungUp, "interrupted", "the request was given up")
	}
	if errors.Is(err, sso.ErrUnavailable) {
		c.server.options.Logger.Warn("a person cannot be checked", "error", err)
		return problem(http.StatusServiceUnavailable, "not_ready", "%v; the server's log says why", sso.ErrUnavailable)
	}
	c.server.options.Logger.Error("a request failed", "operation", c.route.ID, "path", c.r.URL.Path, "error", err)
	// A store's errors name its paths, which are for those who have the whole server.
	detail := ""
	if c.who.Check(auth.AuditRead, "") == nil {
		detail = err.Error()
	}
	status, code := http.StatusInternalServerError, api.Code("internal")
	if c.who.Name == "" {
		status, code = http.StatusServiceUnavailable, "not_ready"
	}
	return problem(status, code, "%s", cmp.Or(detail, "the server has failed; its log says why"))
}
