package server

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nigari-dev/nigari/auth"
)

const (
	// recheckInterval is how often the caller of an open request is authenticated again.
	recheckInterval = time.Second
	// jobOvertime is how long a CI job's plan or command may outlast the job's session. A session
	// can be as short as 15 minutes, and the next one cannot take an open request over.
	jobOvertime = 6 * time.Hour
)

// watchAccess ends the call's context once its caller's token is revoked or has expired.
// From then on its body cannot be read, and an answer that has begun is cut off.
func (s *Server) watchAccess(c *call) (stop func()) {
	who := c.who
	switch {
	case !c.cookieEnds.IsZero() && (who.Expires.IsZero() || c.cookieEnds.Before(who.Expires)):
		who.Expires = c.cookieEnds
	case who.Identity.Kind == auth.OIDC && !who.Expires.IsZero() && (c.route.ID == "plan" || c.route.ID == "exec"):
		who.Expires = who.Expires.Add(jobOvertime)
	}
	ctx, end := context.WithCancelCause(c.ctx)
	c.ctx, c.r, c.w.access = ctx, c.r.WithContext(ctx), ctx

	request := *c.r // whose body the handler may replace
	// Most requests are over before the timer fires, and so cost no goroutine.
	timer := time.AfterFunc(recheckInterval, func() {
		end(s.awaitRefusal(ctx, request, rightsInUse(who, c.route, request.PathValue("namespace"))))
	})
	return func() {
		timer.Stop()
		end(nil)
	}
}

// awaitRefusal returns why who is no longer authenticated, or nil when ctx ends. A store that
// cannot be read refuses nobody: a short outage must not interrupt a command, and a long one
// costs the command its lock.
func (s *Server) awaitRefusal(ctx context.Context, r http.Request, who auth.Principal) error {
	for {
		var err error
		if s.builtin != nil {
			err = s.builtin.Recheck(ctx, who)
		} else {
			_, err = s.askEmbedder(ctx, &r)
		}
		if errors.Is(err, auth.ErrUnauthenticated) {
			return err
		}
		select {
		case <-time.After(recheckInterval):
		case <-ctx.Done():
			return nil
		}
	}
}

// lostAccess returns the refusal with which watchAccess has ended ctx, or nil.
func lostAccess(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, auth.ErrUnauthenticated) {
		return cause
	}
	return nil
}
