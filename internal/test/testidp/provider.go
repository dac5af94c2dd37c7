// Package testidp is an OIDC provider on loopback that can be told to answer wrongly, as no real one can.
//
// It asks for no password: [Provider.Authorize] stands for the person. It is strict
// about PKCE, the client's secret and the redirect, and each refresh token works once.
package testidp

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/oauth2"
)

// The one client.
const (
	ClientID     = "nigari"
	ClientSecret = "the-clients-secret"
)

// Claims are those of a token.
type Claims = map[string]any

// Behaviour is how a provider departs from the usual.
type Behaviour struct {
	// Override replaces claims of each ID token. A nil value removes one.
	Override Claims
	// UserInfo is added to what the userinfo endpoint says.
	UserInfo Claims
	// Down fails the token endpoint, and UserInfoDown that of userinfo.
	Down, UserInfoDown bool
	// ReusesCodes accepts a code again.
	ReusesCodes    bool
	NoRefreshToken bool
}

// Provider is a running provider.
type Provider struct {
	URL string

	server *httptest.Server
	key    *ecdsa.PrivateKey
	now    func() time.Time

	mu        sync.Mutex
	behaviour Behaviour
	users     map[string]Claims
	grants    map[string]url.Values // the request to sign in behind each code and token
	refreshes int
}

// Start returns a provider that tells the time by now.
func Start(now func() time.Time) *Provider {
	p := &Provider{now: now, users: map[string]Claims{}, grants: map[string]url.Values{}}
	p.key = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	return p
}

// Close stops the provider.
func (p *Provider) Close() { p.server.Close() }

// SetUser replaces what is said of a subject. With nil, it is no longer vouched for.
func (p *Provider) SetUser(subject string, c Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.users[subject] = c
}

// Behave replaces the provider's behaviour.
func (p *Provider) Behave(b Behaviour) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.behaviour = b
}

// Refreshes returns how often a refresh token was sent.
func (p *Provider) Refreshes() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refreshes
}

// Authorize signs a subject in at the address to which a browser was sent, and returns where it goes next.
func (p *Provider) Authorize(address, subject string) *url.URL {
	p.mu.Lock()
	defer p.mu.Unlock()
	request, code := must(url.Parse(address)).Query(), rand.Text()
	request.Set("login_hint", subject)
	p.grants[code] = request
	back := must(url.Parse(request.Get("redirect_uri")))
	back.RawQuery = url.Values{"code": {code}, "state": {request.Get("state")}, "session_state": {"as Keycloak adds"}}.Encode()
	return back
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	status, body := http.StatusOK, any(nil)
	switch r.URL.Path {
	case "/keys":
		body = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: &p.key.PublicKey}}}
	case "/token":
		status, body = p.token(r)
	case "/userinfo":
		info := Claims{"sub": p.grants[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")].Get("login_hint")}
		maps.Copy(info, p.behaviour.UserInfo)
		body = info
		if p.behaviour.UserInfoDown {
			status = http.StatusBadGateway
		}
	default:
		body = Claims{
			"issuer": p.URL, "jwks_uri": p.URL + "/keys", "authorization_endpoint": p.URL + "/authorize", "token_endpoint": p.URL + "/token",
			"userinfo_endpoint": p.URL + "/userinfo", "id_token_signing_alg_values_supported": []string{"ES256"},
			"scopes_supported": []string{"openid", "email", "phone", "offline_access"},
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client says if it is cut short
}

func (p *Provider) token(r *http.Request) (int, Claims) {
	secret, refreshing := r.FormValue("code"), r.FormValue("grant_type") == "refresh_token"
	if refreshing {
		secret = r.FormValue("refresh_token")
		p.refreshes++
	}
	request := p.grants[secret]
	subject := request.Get("login_hint")
	proven := refreshing || r.FormValue("redirect_uri") == request.Get("redirect_uri") &&
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == request.Get("code_challenge")
	switch id, password, _ := r.BasicAuth(); {
	case p.behaviour.Down:
		return http.StatusServiceUnavailable, nil
	case id != ClientID || password != ClientSecret:
		return http.StatusUnauthorized, Claims{"error": "invalid_client"}
	case p.users[subject] == nil || !proven:
		return http.StatusBadRequest, Claims{"error": "invalid_grant"}
	}
	if refreshing || !p.behaviour.ReusesCodes {
		delete(p.grants, secret)
	}
	access, refresh := rand.Text(), rand.Text()
	p.grants[access], p.grants[refresh] = request, request
	if p.behaviour.NoRefreshToken {
		refresh = ""
	}
	return http.StatusOK, Claims{"token_type": "Bearer", "access_token": access, "refresh_token": refresh, "id_token": p.idToken(request)}
}

func (p *Provider) idToken(request url.Values) string {
	now, subject := p.now(), request.Get("login_hint")
	c := Claims{"iss": p.URL, "aud": ClientID, "sub": subject, "nonce": request.Get("nonce"), "exp": now.Add(30 * time.Minute).Unix()}
	c["auth_time"] = now.Add(-time.Hour).Unix()
	if request.Get("max_age") == "0" {
		c["auth_time"] = now.Unix()
	}
	maps.Copy(c, p.users[subject])
	maps.Copy(c, p.behaviour.Override)
	maps.DeleteFunc(c, func(_ string, value any) bool { return value == nil })
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil))
	return must(must(signer.Sign(must(json.Marshal(c)))).CompactSerialize())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
