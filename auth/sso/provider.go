package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/nigari-dev/nigari/internal/coalesce"
)

const (
	discoveryAge   = time.Hour
	maxAnswerBytes = 1 << 20
)

// provider speaks to the OIDC provider.
type provider struct {
	config  Config
	options Options
	client  *http.Client
	found   coalesce.Group[struct{}, *endpoints]
}

// endpoints are what the provider's discovery document leads to.
type endpoints struct {
	*oidc.Provider
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func newProvider(c Config, o Options) *provider {
	return &provider{config: c, options: o, client: &http.Client{
		Transport: guarded{cmp.Or(o.Transport, http.DefaultTransport)}, Timeout: 10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// guarded keeps secrets off plain HTTP, and bounds what is read.
type guarded struct{ next http.RoundTripper }

func (g guarded) RoundTrip(r *http.Request) (*http.Response, error) {
	if !secure(r.URL) {
		return nil, errors.New("the address is not an https URL")
	}
	response, err := g.next.RoundTrip(r)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

func (p *provider) discover(ctx context.Context) (*endpoints, error) {
	return p.found.Do(ctx, struct{}{}, discoveryAge, func() (*endpoints, error) {
		found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.config.Issuer)
		if err != nil {
			return nil, unavailable(err)
		}
		var offers struct {
			Scopes  []string `json:"scopes_supported"`
			Methods []string `json:"token_endpoint_auth_methods_supported"`
		}
		if err := found.Claims(&offers); err != nil {
			return nil, unavailable(err)
		}
		endpoint := found.Endpoint()
		if u, err := url.Parse(endpoint.AuthURL); err != nil || !secure(u) {
			return nil, unavailable(errors.New("its authorization endpoint is not an https URL"))
		}
		// Left to guess, oauth2 would send a code or a refresh token twice.
		endpoint.AuthStyle = oauth2.AuthStyleInHeader
		if p.options.ClientSecret == "" || len(offers.Methods) > 0 && !slices.Contains(offers.Methods, "client_secret_basic") {
			endpoint.AuthStyle = oauth2.AuthStyleInParams
		}
		return &endpoints{
			Provider: found,
			verifier: found.Verifier(&oidc.Config{ClientID: p.config.ClientID, Now: p.options.Now}),
			oauth: oauth2.Config{
				ClientID: p.config.ClientID, ClientSecret: p.options.ClientSecret, Endpoint: endpoint,
				RedirectURL: p.options.PublicURL + "/api/v1/callback", Scopes: p.scopes(offers.Scopes),
			},
		}, nil
	})
}

func (p *provider) scopes(offered []string) []string {
	more := slices.Clone(p.config.Scopes)
	if more == nil {
		more = slices.DeleteFunc([]string{"profile", "email", "groups", "offline_access"}, func(s string) bool { return !slices.Contains(offered, s) })
	}
	return append([]string{oidc.ScopeOpenID}, slices.DeleteFunc(more, func(s string) bool { return s == oidc.ScopeOpenID })...)
}

// authorizeURL returns where a browser goes to sign in.
func (p *provider) authorizeURL(ctx context.Context, t ticket) (string, error) {
	e, err := p.discover(ctx)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(t.Nonce), oauth2.S256ChallengeOption(t.Verifier)}
	if t.Elevate {
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	}
	for name, value := range p.config.Parameters {
		options = append(options, oauth2.SetAuthURLParam(name, value))
	}
	return e.oauth.AuthCodeURL(t.State, options...), nil
}

// exchange trades the code that a browser brought back for the provider's word.
func (p *provider) exchange(ctx context.Context, code string, t ticket) (answer, error) {
	e, err := p.discover(ctx)
	if err != nil {
		return answer{}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := e.oauth.Exchange(ctx, code, oauth2.VerifierOption(t.Verifier))
	if err != nil {
		return answer{}, grantFailure(err)
	}
	id, err := e.idToken(ctx, tokens)
	switch {
	case err != nil:
		return answer{}, refuse("the provider's ID token is not valid: %.300s", err)
	case id == nil || id.Subject == "":
		return answer{}, refuse("the provider sent no ID token with a subject")
	case id.Nonce != t.Nonce:
		return answer{}, refuse("the provider's ID token has the nonce of another sign-in")
	}
	return e.describe(ctx, id.Subject, id, tokens)
}

// refresh asks whether the provider still vouches for a subject. Even with an error, the answer has
// the refresh token to use next.
func (p *provider) refresh(ctx context.Context, subject, refreshToken string) (answer, error) {
	e, err := p.discover(ctx)
	if err != nil {
		return answer{refreshToken: refreshToken}, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := e.oauth.TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token()
	if err != nil {
		return answer{refreshToken: refreshToken}, grantFailure(err)
	}
	id, err := e.idToken(ctx, tokens)
	switch {
	case err != nil: // as when its keys cannot be fetched
		return answer{refreshToken: tokens.RefreshToken}, unavailable(err)
	case id == nil && e.UserInfoEndpoint() == "", id != nil && id.Subject != subject:
		return answer{}, refuse("the provider no longer says who it is")
	}
	return e.describe(ctx, subject, id, tokens)
}

// idToken returns the verified ID token among tokens, or nil if there is none.
func (e *endpoints) idToken(ctx context.Context, tokens *oauth2.Token) (*oidc.IDToken, error) {
	text, _ := tokens.Extra("id_token").(string)
	if text == "" {
		return nil, nil
	}
	id, err := e.verifier.Verify(ctx, text)
	if err != nil {
		return nil, err
	}
	var party struct {
		Authorized string `json:"azp"`
	}
	if err := id.Claims(&party); err != nil || party.Authorized != "" && party.Authorized != e.oauth.ClientID {
		return nil, errors.New("it was issued to another client")
	}
	return id, nil
}

// grantFailure tells the provider's no from its silence. It quotes no body, which may hold a secret.
func grantFailure(err error) error {
	failed, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return unavailable(err)
	}
	switch status := failed.Response.StatusCode; {
	case failed.ErrorCode == "invalid_client":
		return unavailable(errors.New("it refuses this server's client ID or secret"))
	case failed.ErrorCode == "" || failed.ErrorCode == "temporarily_unavailable" || status == http.StatusTooManyRequests || status >= 500:
		return unavailable(fmt.Errorf("its answer has status %d", status))
	}
	return refuse("the provider refused with %.60q", failed.ErrorCode)
}

func unavailable(err error) error { return fmt.Errorf("%w: %.300s", ErrUnavailable, err.Error()) }
