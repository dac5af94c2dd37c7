package access

import (
	"context"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/auth"
)

// personPrefix starts the token of a person's session, which [People] judge.
const personPrefix = "nigari_p_"

// People knows those who sign in through single sign-on. An *sso.People is one. A refusal wraps
// [auth.ErrUnauthenticated].
type People interface {
	// Holder returns the person who holds a session's token, which starts with "nigari_p_".
	Holder(ctx context.Context, token string) (auth.Principal, error)
	// Current returns a person with the rights that they have now. Unless sessionID is empty, that
	// session must still last.
	Current(ctx context.Context, who auth.Identity, sessionID string) (auth.Principal, error)
}

// rightsOf returns what the holder of an active token may do. If it came from a person, that is
// only what they still may.
func (a *Authenticator) rightsOf(ctx context.Context, s *stored) (auth.Principal, error) {
	if s.Person == nil {
		return s.Principal, nil
	}
	issuer, err := a.current(ctx, *s.Person, "")
	if err != nil {
		return auth.Principal{}, err
	}
	holder := limitedTo(issuer, s.Principal)
	if len(holder.Namespaces) == 0 {
		return auth.Principal{}, refuse("token %s came from %s, who no longer has any of its rights", s.Name, issuer.Name)
	}
	return holder, nil
}

func (a *Authenticator) current(ctx context.Context, who auth.Identity, sessionID string) (auth.Principal, error) {
	if a.people == nil {
		return auth.Principal{}, refuse("the token came from a person, and this server has no single sign-on to check them with")
	}
	return a.people.Current(ctx, who, sessionID)
}

// limitedTo returns a token's holder without the rights that its issuer lacks.
func limitedTo(issuer, holder auth.Principal) auth.Principal {
	if holdsAll(issuer, holder) {
		return holder
	}
	limited := holder
	limited.Namespaces, limited.Permissions, limited.Scoped = nil, []auth.Permission{}, map[string][]auth.Permission{}
	// Of two patterns, one of which includes the other, the narrower is what both reach.
	candidates := slices.Concat(holder.Namespaces, issuer.Namespaces)
	slices.Sort(candidates)
	for _, namespace := range slices.Compact(candidates) {
		kept := slices.DeleteFunc(slices.Clone(holder.Permissions), func(p auth.Permission) bool { return !issuer.Where(p).Reaches(namespace) })
		if holder.Reaches(namespace) && len(kept) > 0 {
			limited.Namespaces = append(limited.Namespaces, namespace)
			limited.Scoped[namespace] = kept
		}
	}
	return limited
}

// holdsAll reports whether who has each permission of other's, wherever other has it.
func holdsAll(who, other auth.Principal) bool {
	permissions := slices.Clone(other.Permissions)
	for _, more := range other.Scoped {
		permissions = append(permissions, more...)
	}
	for _, p := range permissions {
		if !reachesAll(who.Where(p), other.Where(p).Namespaces) {
			return false
		}
	}
	return true
}

func reachesAll(who auth.Principal, namespaces []string) bool {
	return !slices.ContainsFunc(namespaces, func(n string) bool { return !who.Reaches(n) })
}

// lastExpiry returns the latest time at which a token of issuer's may expire, or zero for any. Only
// a person who has just signed in afresh can issue one that outlasts their session, so a stolen
// session cannot be made permanent.
func lastExpiry(issuer auth.Principal, elevated bool) time.Time {
	switch {
	case issuer.SessionID == "" || !issuer.Elevated:
		return issuer.Expires
	case elevated:
		return issuer.ElevatedUntil
	}
	return time.Time{}
}
