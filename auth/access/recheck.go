package access

import (
	"context"
	"time"

	"github.com/nigari-dev/nigari/auth"
)

// Recheck reports whether a caller that was authenticated earlier still would be. Call it every
// second or so while an answer lasts, such as a stream. It needs no secret, uses nothing up, and
// reads each token from the store at most once a second, however many ask.
//
// It returns an error that wraps [auth.ErrUnauthenticated] once who has expired, or its token or
// one that issued it was revoked. So it does once a person's session has ended, or a person or their
// token has lost one of who's rights. Any other error says nothing about who.
func (a *Authenticator) Recheck(ctx context.Context, who auth.Principal) error {
	t := a.tokens
	if !who.Expires.IsZero() && !t.now().Before(who.Expires) {
		return refuse("the access of %s expired at %s", who.Name, who.Expires.UTC().Format(time.RFC3339))
	}
	if who.SessionID != "" {
		now, err := a.current(ctx, who.Identity, who.SessionID)
		if err != nil {
			return err
		}
		return stillHolds(now, who)
	}
	if who.TokenID == "" {
		return nil
	}
	s, err := t.cached(ctx, who.Identity.Name, 0)
	if err == nil && s.ID != who.TokenID {
		// The cache may still have an earlier token of that name.
		s, err = t.read(ctx, who.Identity.Name)
	}
	if err != nil {
		return err
	}
	status, err := t.status(ctx, s, t.cached)
	if err != nil {
		return err
	}
	if s.ID != who.TokenID || status == Revoked {
		return refuseRevoked(who.Identity.Name)
	}
	if s.Person == nil {
		return nil
	}
	now, err := a.rightsOf(ctx, s)
	if err != nil {
		return err
	}
	return stillHolds(now, who)
}

func stillHolds(now, before auth.Principal) error {
	if !holdsAll(now, before) {
		return refuse("%s has lost a right since the request began", before.Name)
	}
	return nil
}
