// Package sso lets people sign in through an OIDC provider, and gives them roles by their groups.
//
// A server is the provider's one client. [People.Begin] sends a browser there, and [People.Finish]
// takes it back and starts a session. The session is kept in the store, and its holder has only a
// random token. Every few minutes, the next request has the provider asked again, so a person
// who loses a group loses its rights.
//
// Give a [People] to access.AuthenticatorOptions and to server.Options. Nothing here works in the
// background.
package sso

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/coalesce"
	"github.com/nigari-dev/nigari/internal/person"
	"github.com/nigari-dev/nigari/state"
)

// ErrUnavailable means that the provider could not be asked, so nobody could be judged: a 503.
// A refusal wraps [auth.ErrUnauthenticated].
var ErrUnavailable = errors.New("the sign-in provider is unavailable")

// Options complete a [Config].
type Options struct {
	// PublicURL is where people reach the server: https, or http to loopback. The provider must
	// allow the redirect to its /api/v1/callback.
	PublicURL string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// Transport calls the provider. Nil means [http.DefaultTransport].
	Transport http.RoundTripper
	// Now tells the time. Nil means [time.Now].
	Now func() time.Time
}

// People are those who have signed in to a store's servers. It is safe for concurrent use. It sees
// its own changes at once, and those of other processes within a second.
type People struct {
	config    Config
	publicURL string
	now       func() time.Time
	store     *state.Store
	provider  *provider
	ledger    *access.Tokens
	cache     coalesce.Group[string, *record]
}

// New validates c. It makes no request, so a provider that is down does not stop a server from starting.
func New(store *state.Store, c Config, o Options) (*People, error) {
	var errs []error
	c.check(func(field string, err error) { errs = append(errs, fmt.Errorf("%s: %w", field, err)) })
	if !secureBase(o.PublicURL) {
		errs = append(errs, errors.New("single sign-on needs the server's public URL, which starts with https://"))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	o.PublicURL = strings.TrimRight(o.PublicURL, "/")
	c.GroupsClaim = cmp.Or(c.GroupsClaim, "groups")
	c.RenewEvery = cmp.Or(c.RenewEvery, Duration(5*time.Minute))
	c.SessionLength = cmp.Or(c.SessionLength, Duration(12*time.Hour))
	c.ElevationLength = cmp.Or(c.ElevationLength, Duration(10*time.Minute))
	return &People{
		config: c, publicURL: o.PublicURL, now: o.Now, store: store,
		provider: newProvider(c, o), ledger: access.NewTokens(store, access.Options{Now: o.Now}),
	}, nil
}

// PublicURL returns that of the options, with no slash at its end.
func (p *People) PublicURL() string { return p.publicURL }

// Holder returns the person who holds a session's token, and renews the session if that is due.
// A made-up token costs no request to the store.
func (p *People) Holder(ctx context.Context, token string) (auth.Principal, error) {
	key, ok := p.keyIn(tokenPrefix, token)
	if !ok {
		return auth.Principal{}, refuse("this server does not know the token")
	}
	return p.inSession(ctx, key, func(s *signIn) bool {
		return s.Challenge == "" && subtle.ConstantTimeCompare(s.Hash, hash(token)) == 1
	})
}

// Current returns a person with the rights that they have now, and asks the provider if that is
// due. With a sessionID, that session must still last. With none, as for a token that they issued,
// the provider must still vouch for one of their sign-ins, even one that they have signed out of.
func (p *People) Current(ctx context.Context, who auth.Identity, sessionID string) (auth.Principal, error) {
	if who.Issuer != p.config.Issuer {
		return auth.Principal{}, refuse("%s signed in through a provider that this server does not use", who.Name)
	}
	key := keyOf(who.Issuer, who.Subject)
	if sessionID != "" {
		return p.inSession(ctx, key, func(s *signIn) bool { return s.ID == sessionID })
	}
	r, s, err := p.vouchedFor(ctx, key, func(r *record) *signIn { return r.latestVouching(p.now()) })
	if err != nil {
		return auth.Principal{}, err
	}
	if s == nil {
		return auth.Principal{}, refuse("the token came from %s, for whom the provider no longer vouches; it works again once they sign in", who.Name)
	}
	current, err := p.config.principal(r.Subject, r.Claims)
	if err != nil {
		return auth.Principal{}, err
	}
	return current, nil
}

func (p *People) inSession(ctx context.Context, key string, is func(*signIn) bool) (auth.Principal, error) {
	r, s, err := p.vouchedFor(ctx, key, func(r *record) *signIn {
		return r.find(func(s *signIn) bool { return is(s) && s.lasts(p.now()) })
	})
	if err != nil {
		return auth.Principal{}, err
	}
	if s == nil {
		return auth.Principal{}, refuse("the session has ended; sign in again, as with `nigari login`")
	}
	return p.holderOf(r, s)
}

func (p *People) holderOf(r *record, s *signIn) (auth.Principal, error) {
	who, err := p.config.principal(r.Subject, r.Claims)
	if err != nil {
		return auth.Principal{}, err
	}
	who.SessionID, who.Expires = s.ID, s.Expires
	if p.now().Before(s.ElevatedUntil) {
		who.Elevated, who.ElevatedUntil = true, s.ElevatedUntil
	}
	return who, nil
}

// OnForge returns the name of the person whom [Config.ForgeUsers] links to "forge:HOST/LOGIN", or
// else name itself. It serves as gitops.Options.Person.
func (p *People) OnForge(name string) string {
	for user, subject := range p.config.ForgeUsers {
		if strings.EqualFold(name, "forge:"+user) {
			_, login, _ := strings.Cut(user, "/")
			return person.Name(login, p.config.Issuer, subject)
		}
	}
	return name
}

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", auth.ErrUnauthenticated, fmt.Sprintf(format, args...))
}
