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
// one that issued it was revoked. Any other error is the store's, and says nothing about who.
func (a *Authenticator) Recheck(ctx context.Context, who auth.Principal) error {
	t := a.tokens
	if !who.Expires.IsZero() && !t.now().Before(who.Expires) {
		return refuse("the access of %s expired at %s", who.Name, who.Expires.UTC().Format(time.RFC3339))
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
	return nil
}
