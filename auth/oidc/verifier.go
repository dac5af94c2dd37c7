// Package oidc lets a CI job prove who it is with an ID token, and needs no stored key.
//
// A server checks tokens with a [Verifier]. A client gets them from [JobSource], and
// [SessionSource] trades one for a session that serves many requests.
package oidc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	gooidc "github.com/coreos/go-oidc/v3/oidc"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/claims"
)

// ErrUnavailable means that an issuer's keys could not be fetched, so a token could not be judged: a 503.
var ErrUnavailable = errors.New("the issuer is unavailable")

// A Ledger remembers which ID tokens were used. Servers that share one accept a token once
// between them. An *access.Tokens is one.
type Ledger interface {
	// UseOnce reports whether this is the first call with id, which is 64 hexadecimal digits.
	// It may forget id after expires.
	UseOnce(ctx context.Context, id string, expires time.Time) (first bool, err error)
}

// Options adjust a [Verifier].
type Options struct {
	// Client fetches the issuers' keys. Nil means [http.DefaultClient]'s transport.
	Client *http.Client
	// Now tells the time. Nil means [time.Now].
	Now func() time.Time
}

// A Verifier turns ID tokens into principals. It is safe for concurrent use.
type Verifier struct {
	issuers map[string]*trusted
	ledger  Ledger
}

type trusted struct {
	Issuer
	keys     *keySet
	verifier *gooidc.IDTokenVerifier
}

// NewVerifier validates c. It makes no request: an issuer is first asked for its keys when one
// of its tokens arrives, so one that is down does not stop a server from starting.
func NewVerifier(c Config, ledger Ledger, o Options) (*Verifier, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	if ledger == nil {
		return nil, errors.New("a ledger is needed, or a token could be used twice")
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	v := &Verifier{issuers: map[string]*trusted{}, ledger: ledger}
	for _, issuer := range c.Issuers {
		keys := newKeySet(issuer.URL, o)
		v.issuers[issuer.URL] = &trusted{issuer, keys, gooidc.NewVerifier(issuer.URL, keys, &gooidc.Config{
			ClientID: issuer.Audience, Now: o.Now, SupportedSigningAlgs: algorithms[string](),
		})}
	}
	return v, nil
}

// Verify checks an ID token's signature, issuer, audience and time, finds its rule, and uses
// it up. The principal expires with the token.
//
// A refusal wraps [auth.ErrUnauthenticated]. Any other error, such as [ErrUnavailable], says
// nothing about the token.
func (v *Verifier) Verify(ctx context.Context, idToken string) (auth.Principal, error) {
	name, keyID, ok := peek(idToken)
	if !ok {
		return auth.Principal{}, refuse("the token is not an ID token")
	}
	issuer := v.issuers[name]
	if issuer == nil {
		return auth.Principal{}, refuse("this server does not trust the ID token's issuer")
	}
	if err := issuer.keys.load(ctx, keyID); err != nil {
		return auth.Principal{}, err
	}
	token, err := issuer.verifier.Verify(ctx, idToken)
	if expired, ok := errors.AsType[*gooidc.TokenExpiredError](err); ok {
		return auth.Principal{}, refuse("the ID token expired at %s", expired.Expiry.UTC().Format(time.RFC3339))
	} else if err != nil {
		return auth.Principal{}, refuse("the ID token is not valid: %.300s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	var payload json.RawMessage
	var raw map[string]json.RawMessage
	if token.Claims(&payload) != nil || token.Claims(&raw) != nil || token.Subject == "" {
		return auth.Principal{}, refuse("the ID token has no subject")
	}
	held := claims.Texts(raw)
	i := slices.IndexFunc(issuer.Rules, func(r Rule) bool { return claims.Fit(held, r.Claims, auth.Match) })
	if i < 0 {
		return auth.Principal{}, refuse("no rule of this server matches the ID token of %.300q; its operator can add one", token.Subject)
	}
	// The signed claims name a token. Its text does not: one token has many spellings that verify.
	id := sha256.Sum256(payload)
	if first, err := v.ledger.UseOnce(ctx, hex.EncodeToString(id[:]), token.Expiry); err != nil {
		return auth.Principal{}, fmt.Errorf("recording the use of an ID token: %w", err)
	} else if !first {
		return auth.Principal{}, refuse("the ID token was already used; request a new one, or exchange one for a session")
	}
	p := issuer.Rules[i].grant().Principal(auth.Identity{Kind: auth.OIDC, Issuer: issuer.URL, Subject: token.Subject})
	p.Expires, p.Claims = token.Expiry, held
	return p, nil
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", auth.ErrUnauthenticated, fmt.Sprintf(format, args...))
}

// peek reads, unverified, what is needed to choose a key.
func peek(token string) (issuer, keyID string, ok bool) {
	if len(token) > auth.MaxTokenSize || strings.Count(token, ".") != 2 {
		return "", "", false
	}
	var fields [2]struct {
		Issuer string `json:"iss"`
		KeyID  string `json:"kid"`
	}
	for i, part := range strings.Split(token, ".")[:2] {
		if data, err := base64.RawURLEncoding.DecodeString(part); err != nil || json.Unmarshal(data, &fields[i]) != nil {
			return "", "", false
		}
	}
	return fields[1].Issuer, fields[0].KeyID, true
}

// bounded returns a client like c that gives up in time and follows no redirect.
func bounded(c *http.Client) *http.Client {
	client := *cmp.Or(c, http.DefaultClient)
	client.Timeout = cmp.Or(client.Timeout, 10*time.Second)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &client
}
