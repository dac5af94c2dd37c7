package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/state"
)

// DefaultLifetime is the default of [Request.Lifetime].
const DefaultLifetime = 90 * 24 * time.Hour

const (
	firstAdmin = "first-admin"
	breakGlass = "break-glass"
	// maxDepth bounds the records that one request reads.
	maxDepth = 8
)

// Request asks for a token.
type Request struct {
	// Name is up to 128 of a-z 0-9 - _ . and starts with a letter or digit.
	Name string
	// Grant gets the issuer's namespaces if it names none.
	auth.Grant
	// Lifetime, if zero, is [DefaultLifetime] or what is left of the issuer's, whichever is less.
	Lifetime time.Duration
}

// Issue stores a token's hash, and returns the secret, which cannot be had again.
//
// It returns what [auth.Principal.Delegate] refuses, [ErrInvalid], or [ErrExists]. Tokens may
// issue tokens to a depth of 8.
func (t *Tokens) Issue(ctx context.Context, issuer auth.Principal, r Request) (token Token, secret string, err error) {
	now := t.now().UTC()
	issuer.Expires = lastExpiry(issuer, r.Elevated)
	expires := now.Add(cmp.Or(r.Lifetime, DefaultLifetime))
	if r.Lifetime == 0 && !issuer.Expires.IsZero() && expires.After(issuer.Expires) {
		expires = issuer.Expires
	}
	holder, err := issuer.Delegate(r.Name, r.Grant, expires)
	if _, denied := errors.AsType[*auth.DeniedError](err); denied {
		return Token{}, "", err
	}
	switch {
	case err != nil:
	case !validName(r.Name):
		err = errors.New("a token's name is 1 to 128 of a-z 0-9 - _ . and starts with a letter or digit")
	case r.Name == firstAdmin || r.Name == breakGlass:
		err = fmt.Errorf("the name %s is reserved", r.Name)
	case !expires.After(now):
		err = errors.New("the token would already have expired")
	case len(holder.Issuers) > maxDepth:
		err = fmt.Errorf("tokens may issue tokens only %d deep; use one nearer to the first", maxDepth)
	}
	if err != nil {
		return Token{}, "", fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	ancestors, person, err := t.lineage(ctx, issuer)
	if err != nil {
		return Token{}, "", err
	}
	for {
		old, err := t.read(ctx, r.Name)
		if err != nil {
			return Token{}, "", err
		}
		if status, err := t.status(ctx, old, t.fresh); err != nil {
			return Token{}, "", err
		} else if status == Active {
			return Token{}, "", fmt.Errorf("%w: %s; revoke it or choose another", ErrExists, r.Name)
		}
		s, secret := t.mint(r.Grant, holder, now, old.version)
		s.Ancestors, s.Person = ancestors, person
		if err := t.write(ctx, old, s, Entry{Who: issuer.Name, Issuers: issuer.Issuers, Action: "token.issued", Detail: r.Describe()}); err == nil {
			return s.Token, secret, nil
		} else if !errors.Is(err, state.ErrConflict) {
			return Token{}, "", err
		}
	}
}

// lineage returns the ancestors of a token that issuer issues, and the person whom it comes from, if any.
func (t *Tokens) lineage(ctx context.Context, issuer auth.Principal) ([]ancestor, *auth.Identity, error) {
	if issuer.SessionID != "" {
		return nil, &issuer.Identity, nil
	}
	if issuer.TokenID == "" {
		return nil, nil, nil
	}
	s, err := t.read(ctx, issuer.Identity.Name)
	if err != nil {
		return nil, nil, err
	}
	if status, err := t.status(ctx, s, t.fresh); err != nil {
		return nil, nil, err
	} else if status != Active || s.ID != issuer.TokenID {
		return nil, nil, refuse("the token is no longer active")
	}
	return append(s.Ancestors, ancestor{s.Name, s.ID, s.version}), s.Person, nil
}

// mint makes a token to be written over a record's version. Its label gives the least version
// that can hold it, which tells a stale cache from a token that was replaced.
func (t *Tokens) mint(g auth.Grant, holder auth.Principal, now time.Time, over int64) (*stored, string) {
	holder.TokenID = strings.ToLower(rand.Text())
	g.Namespaces = holder.Namespaces
	secret := t.seal(issuedPrefix, fmt.Sprintf("%s %d", holder.Identity.Name, over+1))
	return &stored{
		Token: Token{
			Name: holder.Identity.Name, ID: holder.TokenID, Grant: g, Issuers: holder.Issuers,
			Created: now, Expires: holder.Expires, Status: Active,
		},
		Hash:      hash(secret),
		Principal: holder,
	}, secret
}

// Bootstrap issues "first-admin", an elevated admin of every namespace that does not expire,
// if the store has never had a token. Of all callers, on any server, one gets its secret, and
// the others get "". A server that has an admin token configured does not call it.
func (t *Tokens) Bootstrap(ctx context.Context) (secret string, err error) {
	keys, err := t.store.Keys(ctx, tokenPrefix, "", 0)
	if err != nil {
		return "", err
	}
	// A key alone proves nothing: a write that failed may have left it.
	for _, key := range keys {
		if s, err := t.read(ctx, strings.TrimPrefix(key, tokenPrefix)); err != nil || s.ID != "" {
			return "", err
		}
	}
	g := everything()
	s, secret := t.mint(g, g.Principal(auth.Identity{Kind: auth.Token, Name: firstAdmin}), t.now().UTC(), 0)
	err = t.write(ctx, &stored{}, s, Entry{Who: firstAdmin, Action: "token.issued", Detail: Request{Grant: g}.Describe()})
	if errors.Is(err, state.ErrUncertain) {
		// If it was stored, this is the only chance to hand it over.
		if now, readErr := t.read(ctx, firstAdmin); readErr == nil && now.ID == s.ID {
			err = nil
		}
	}
	if errors.Is(err, state.ErrConflict) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return secret, nil
}

func everything() auth.Grant {
	return auth.Grant{Role: auth.Admin, Namespaces: []string{auth.AllNamespaces}, Elevated: true}
}

func validName(name string) bool {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789"
	return name != "" && len(name) <= 128 && strings.Contains(plain, name[:1]) && strings.Trim(name, plain+"-_.") == ""
}
