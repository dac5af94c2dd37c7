package access

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/auth"
)

const minAdminToken = 16

// A Verifier checks another party's ID token and uses it up. An *oidc.Verifier is one.
type Verifier interface {
	Verify(ctx context.Context, idToken string) (auth.Principal, error)
}

// AuthenticatorOptions say what is accepted besides issued tokens.
type AuthenticatorOptions struct {
	// AdminToken, if set, is the break-glass token, of at least 16 characters. Its holder is
	// "token:break-glass", an elevated admin of every namespace. It is never stored.
	AdminToken string
	// OIDC, if set, admits ID tokens and the sessions that they were exchanged for.
	OIDC Verifier
	// People, if set, admits the sessions of those who signed in, and the tokens that they issued.
	People People
}

// An Authenticator says who holds a bearer token. It is safe for concurrent use.
type Authenticator struct {
	tokens    *Tokens
	adminHash []byte
	admin     auth.Principal
	oidc      Verifier
	people    People
}

// NewAuthenticator refuses an admin token that is too short or cannot be sent in a header.
// A server without a store passes Tokens on a [state.NewMemory] one.
func NewAuthenticator(tokens *Tokens, o AuthenticatorOptions) (*Authenticator, error) {
	a := &Authenticator{tokens: tokens, oidc: o.OIDC, people: o.People}
	if o.AdminToken != "" {
		secret, err := auth.StaticToken(o.AdminToken).Token(context.Background())
		if err != nil || len(secret) < minAdminToken {
			return nil, errors.New("the admin token must be at least 16 ASCII characters with no space; `openssl rand -hex 32` makes one")
		}
		a.adminHash = hash(secret)
		a.admin = everything().Principal(auth.Identity{Kind: auth.Token, Name: breakGlass})
	}
	return a, nil
}

// Bearer returns the token of a request's Authorization header, or "". It also takes the
// password of basic authentication, which is all that OpenTofu's http backend sends.
func Bearer(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Authenticate is [Authenticator.AuthenticateToken] of the request's [Bearer].
func (a *Authenticator) Authenticate(r *http.Request) (auth.Principal, error) {
	return a.AuthenticateToken(r.Context(), Bearer(r))
}

// AuthenticateToken returns the holder of the admin token, an issued token, a session token or
// an ID token, which it uses up.
//
// A refusal wraps [auth.ErrUnauthenticated]. Any other error is the store's or an issuer's, and
// deserves a 503. A made-up token costs no request to the store.
func (a *Authenticator) AuthenticateToken(ctx context.Context, token string) (auth.Principal, error) {
	switch {
	case token == "" && a.people != nil:
		return auth.Principal{}, refuse("no token was sent; sign in with `nigari login`, set NIGARI_TOKEN, or send the header Authorization: Bearer TOKEN")
	case token == "":
		return auth.Principal{}, refuse("no token was sent; set NIGARI_TOKEN, or send the header Authorization: Bearer TOKEN")
	case len(token) > auth.MaxTokenSize:
		return auth.Principal{}, unknown()
	case subtle.ConstantTimeCompare(hash(token), a.adminHash) == 1:
		return a.admin, nil
	case strings.HasPrefix(token, issuedPrefix):
		s, err := a.tokens.active(ctx, token)
		if err != nil {
			return auth.Principal{}, err
		}
		return a.rightsOf(ctx, s)
	case strings.HasPrefix(token, personPrefix) && a.people != nil:
		return a.people.Holder(ctx, token)
	case strings.HasPrefix(token, sessionPrefix) && a.oidc != nil:
		return a.tokens.sessionHolder(ctx, token)
	case strings.Count(token, ".") == 2:
		return a.verify(ctx, token)
	}
	return auth.Principal{}, unknown()
}

func (a *Authenticator) verify(ctx context.Context, idToken string) (auth.Principal, error) {
	if a.oidc == nil {
		return auth.Principal{}, refuse("this server accepts no ID tokens; its operator can start it with --oidc")
	}
	return a.oidc.Verify(ctx, idToken)
}

// Exchange uses up an ID token, and returns a session with the same identity and rights, and
// its holder. The session lasts as long as the ID token would have, but at least 15 minutes and
// at most 6 hours. No other kind of token can be exchanged, so a session cannot be prolonged.
//
// The route that calls it must not call [Authenticator.Authenticate] first.
func (a *Authenticator) Exchange(ctx context.Context, idToken string) (auth.Session, auth.Principal, error) {
	holder, err := a.verify(ctx, idToken)
	if err != nil {
		return auth.Session{}, auth.Principal{}, err
	}
	return a.tokens.startSession(ctx, holder)
}

// active returns the record of a token that works.
func (t *Tokens) active(ctx context.Context, secret string) (*stored, error) {
	label, ok := t.unseal(issuedPrefix, secret)
	name, digits, _ := strings.Cut(label, " ")
	version, err := strconv.ParseInt(digits, 10, 64)
	if !ok || err != nil || !validName(name) {
		return nil, unknown()
	}
	s, err := t.cached(ctx, name, version)
	if err != nil {
		return nil, err
	}
	if subtle.ConstantTimeCompare(hash(secret), s.Hash) != 1 {
		return nil, refuse("token %s has ended, and its name was issued again", name)
	}
	status, err := t.status(ctx, s, t.cached)
	switch {
	case err != nil:
		return nil, err
	case status == Expired:
		return nil, refuse("token %s expired at %s; an admin can issue another with `nigari token create`", name, s.Expires.UTC().Format(time.RFC3339))
	case status != Active:
		return nil, refuseRevoked(name)
	}
	return s, nil
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", auth.ErrUnauthenticated, fmt.Sprintf(format, args...))
}

func refuseRevoked(name string) error {
	return refuse("token %s, or one that issued it, was revoked", name)
}

func unknown() error { return refuse("this server does not know the token") }
