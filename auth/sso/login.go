package sso

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
)

const (
	// ticketLength is how long a person has at the provider, and codeLength to hand a code to a program.
	ticketLength = 10 * time.Minute
	codeLength   = 5 * time.Minute
	// clockSlack allows for a provider whose clock is behind.
	clockSlack = time.Minute
)

// Request says who asks for a sign-in: the console or, with a Challenge, a program.
type Request struct {
	// Page is the console's page to return to, such as "#/plans".
	Page string `json:"page,omitempty"`
	// Challenge is the S256 challenge of a verifier that the program keeps, as in PKCE.
	Challenge string `json:"challenge,omitempty"`
	// Port, if set, is where the program waits for its code on 127.0.0.1.
	Port int `json:"port,omitempty"`
	// Elevate has the provider check the person again, and elevates the session for some minutes.
	Elevate bool `json:"elevate,omitempty"`
}

func (r Request) check() error {
	switch {
	case r.Page != "" && (len(r.Page) > 2000 || !regexp.MustCompile(`^#/[!-~]*$`).MatchString(r.Page)):
		return fmt.Errorf("%w: a sign-in returns only to a page of the console, such as #/plans", access.ErrInvalid)
	case r.Challenge != "" && !regexp.MustCompile(`^[\w-]{43}$`).MatchString(r.Challenge):
		return fmt.Errorf("%w: the challenge must be a SHA-256 in unpadded base64url", access.ErrInvalid)
	case r.Port != 0 && (r.Challenge == "" || r.Port < 1024 || r.Port > 65535):
		return fmt.Errorf("%w: a port is from 1024 to 65535, and needs a challenge", access.ErrInvalid)
	}
	return nil
}

// ticket is a sign-in that has begun. The browser keeps it, sealed, so that strangers store nothing.
type ticket struct {
	Request
	State    string    `json:"state"`
	Nonce    string    `json:"nonce"`
	Verifier string    `json:"verifier"`
	Begun    time.Time `json:"begun"`
}

// Begin returns the provider's address to send a browser to, and a ticket that this browser alone
// must keep, as in a cookie, for ten minutes. A malformed request is [access.ErrInvalid].
func (p *People) Begin(ctx context.Context, r Request) (address, sealedTicket string, err error) {
	if err := r.check(); err != nil {
		return "", "", err
	}
	t := ticket{Request: r, State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Begun: p.now()}
	if address, err = p.provider.authorizeURL(ctx, t); err != nil {
		return "", "", err
	}
	aead, err := p.ticketCipher()
	if err != nil {
		return "", "", err
	}
	plain, err := json.Marshal(t)
	return address, base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, plain, nil)), err
}

// Outcome is a sign-in that the provider has vouched for.
type Outcome struct {
	Request Request
	Who     auth.Principal
	// Secret is the session's token or, if the Request has a Challenge, a code for [People.Redeem].
	Secret string
}

// Finish takes the ticket and the query with which a browser returns from the provider, and starts
// a session. A ticket works once. If no rule gives the person a role, Who has their name beside the refusal.
func (p *People) Finish(ctx context.Context, sealedTicket string, query url.Values) (Outcome, error) {
	t, err := p.openTicket(sealedTicket, query)
	if err != nil {
		return Outcome{}, err
	}
	said, err := p.provider.exchange(ctx, query.Get("code"), t)
	if err != nil {
		return Outcome{}, err
	}
	if unused, err := p.ledger.UseOnce(ctx, "sign-in "+t.State, t.Begun.Add(ticketLength)); err != nil {
		return Outcome{}, fmt.Errorf("recording a sign-in: %w", err)
	} else if !unused {
		return Outcome{}, refuse("this sign-in was already used; start again")
	}
	key := keyOf(p.config.Issuer, said.subject)
	if who, refusal := p.config.principal(said.subject, said.claims); refusal != nil {
		// A stranger gets no record. Somebody who has one loses their rights now.
		_, err := p.update(ctx, key, func(r *record) bool {
			p.adopt(r, said)
			return r.version > 0
		})
		return Outcome{Who: who}, cmp.Or(err, refusal)
	}
	if err := p.checkFresh(t, said); err != nil {
		return Outcome{}, err
	}
	return p.start(ctx, key, t.Request, said)
}

// openTicket returns the ticket, if the query is the provider's yes to it.
func (p *People) openTicket(sealedTicket string, query url.Values) (t ticket, err error) {
	aead, err := p.ticketCipher()
	if err != nil {
		return t, err
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(sealedTicket) // what is malformed does not open
	plain, err := aead.Open(nil, nil, sealed, nil)
	switch {
	case err != nil || json.Unmarshal(plain, &t) != nil || p.now().Sub(t.Begun) > ticketLength:
		return t, refuse("this browser began no sign-in at %s in the last ten minutes; start again", p.publicURL)
	case subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(t.State)) != 1:
		return t, refuse("the state is not that of the sign-in which this browser began last; start again")
	case query.Has("iss") && query.Get("iss") != p.config.Issuer:
		return t, refuse("the answer comes from another issuer")
	case query.Has("error"):
		return t, refuse("the provider refused with %.60q %.300q; ask %s", query.Get("error"), query.Get("error_description"), p.config.Contact)
	}
	return t, nil
}

// checkFresh refuses to elevate on the strength of an earlier sign-in at the provider.
func (p *People) checkFresh(t ticket, said answer) error {
	switch {
	case !t.Elevate, said.authTime.IsZero() && p.config.ElevateWithoutAuthTime:
		return nil
	case said.authTime.IsZero():
		return refuse("elevation needs the claim auth_time, which the provider did not send; ask %s", p.config.Contact)
	case said.authTime.Before(t.Begun.Add(-clockSlack)):
		return refuse("elevation needs a fresh sign-in, and the provider did not ask for one; sign out of it, and try again")
	}
	return nil
}

func (p *People) start(ctx context.Context, key string, r Request, said answer) (Outcome, error) {
	now := p.now().UTC()
	client, secret := "console", p.newSecret(tokenPrefix, key)
	if r.Challenge != "" {
		client, secret = "command line", p.newSecret(codePrefix, key)
	}
	s := &signIn{
		ID: strings.ToLower(rand.Text()[:12]), Hash: hash(secret), Challenge: r.Challenge, Client: client,
		Created: now, Expires: now.Add(time.Duration(p.config.SessionLength)),
		RefreshToken: said.refreshToken, Due: now.Add(time.Duration(p.config.RenewEvery)),
	}
	if s.RefreshToken == "" { // so the ID token is all that the provider will say
		s.Expires = now.Add(min(s.Expires.Sub(now), said.expires.Sub(now), time.Hour))
		s.Due = s.Expires
	}
	if r.Elevate {
		s.ElevatedUntil = now.Add(time.Duration(p.config.ElevationLength))
	}
	_, err := p.update(ctx, key, func(r *record) bool {
		p.adopt(r, said)
		r.SignIns = append(r.SignIns, s)
		return true
	})
	if err != nil {
		return Outcome{}, err
	}
	_ = p.store.Prune(ctx, recordPrefix+key, state.Retention{}) // of past renewals; the next sign-in tries again
	who, err := p.holderOf(&record{Subject: said.subject, Claims: said.claims}, s)
	return Outcome{Request: r, Who: who, Secret: secret}, err
}

// Redeem trades a code, with the verifier of its challenge, for a session. A code works once, within five minutes.
func (p *People) Redeem(ctx context.Context, code, verifier string) (auth.Session, auth.Principal, error) {
	refusal := refuse("the code is mistyped, used up, too old or from another sign-in; run `nigari login` again")
	key, ok := p.keyIn(codePrefix, code)
	if !ok {
		return auth.Session{}, auth.Principal{}, refusal
	}
	token := p.newSecret(tokenPrefix, key)
	redeemed, err := p.update(ctx, key, func(r *record) bool {
		s := r.find(func(s *signIn) bool { return subtle.ConstantTimeCompare(s.Hash, hash(code)) == 1 })
		if s == nil || !s.lasts(p.now()) || s.Challenge != oauth2.S256ChallengeFromVerifier(verifier) {
			return false
		}
		s.Hash, s.Challenge = hash(token), ""
		return true
	})
	if !redeemed {
		return auth.Session{}, auth.Principal{}, cmp.Or(err, refusal)
	}
	who, err := p.Holder(ctx, token)
	if err != nil {
		return auth.Session{}, auth.Principal{}, err
	}
	return auth.Session{Token: token, Expires: who.Expires}, who, nil
}
