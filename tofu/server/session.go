package server

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

const (
	cookieName    = "nigari_session"
	csrfHeader    = "Nigari-CSRF-Token"
	sessionLength = 12 * time.Hour
)

// session is what a browser's cookie holds, sealed. Its token is checked on every request,
// so the session ends with the token, and nothing is stored.
type session struct {
	Token   string    `json:"token"`
	CSRF    string    `json:"csrf"`
	Expires time.Time `json:"expires"`
}

// cookies seals sessions under a key that every server of the store derives alike.
type cookies struct{ cipher.AEAD }

func newCookies(store *state.Store) (cookies, error) {
	block, err := aes.NewCipher(store.MAC([]byte("the key of browser sessions")))
	if err != nil {
		return cookies{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return cookies{aead}, err
}

func (k cookies) seal(s session) (string, error) {
	plain, err := json.Marshal(s)
	return base64.RawURLEncoding.EncodeToString(k.Seal(nil, nil, plain, nil)), err
}

func (k cookies) open(text string) (s session, ok bool) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return s, false
	}
	plain, err := k.Open(nil, nil, sealed, nil)
	ok = err == nil && json.Unmarshal(plain, &s) == nil && time.Now().Before(s.Expires)
	return s, ok
}

// authenticate finds out who calls, and keeps other sites from changing anything in their name.
func (s *Server) authenticate(c *call) (err error) {
	if s.builtin != nil {
		err = s.authenticateToken(c)
	} else {
		c.who, err = s.askEmbedder(c.ctx, c.r)
	}
	if err != nil || c.route.method == http.MethodGet {
		return err
	}
	if new(http.CrossOriginProtection).Check(c.r) != nil {
		return problem(http.StatusForbidden, "cross_site", "a page of another origin may change nothing")
	}
	if c.csrf != "" && subtle.ConstantTimeCompare([]byte(c.csrf), []byte(c.r.Header.Get(csrfHeader))) != 1 {
		return problem(http.StatusForbidden, "cross_site", "with a cookie, a change needs whoami's csrfToken as the header %s", csrfHeader)
	}
	return nil
}

// askEmbedder has the embedder's authenticator judge a request, less its body.
func (s *Server) askEmbedder(ctx context.Context, r *http.Request) (auth.Principal, error) {
	r = r.WithContext(ctx)
	r.Body = http.NoBody
	who, err := s.options.Authenticator.Authenticate(r)
	if err == nil && who.Name == "" { // whose changes the audit log could not name
		err = errors.New("the authenticator returned a principal with no name")
	}
	if err != nil {
		return auth.Principal{}, err
	}
	return who, nil
}

// authenticateToken accepts nigari's own credentials, by a scheme that the route takes.
func (s *Server) authenticateToken(c *call) (err error) {
	token := access.Bearer(c.r)
	// A browser remembers basic credentials, and would send them with another site's request.
	if _, _, basic := c.r.BasicAuth(); basic && !c.route.accepts("basic") {
		return fmt.Errorf("%w: this route takes the token as Authorization: Bearer", auth.ErrUnauthenticated)
	}
	var browser session
	if cookie, err := c.r.Cookie(cookieName); err == nil && token == "" && c.route.accepts("cookie") {
		var ok bool
		if browser, ok = s.cookies.open(cookie.Value); !ok {
			return fmt.Errorf("%w: the session has ended; sign in again", auth.ErrUnauthenticated)
		}
		token = browser.Token
	}
	if c.who, err = s.builtin.AuthenticateToken(c.ctx, token); err != nil {
		return err
	}
	c.csrf, c.cookieEnds = browser.CSRF, browser.Expires
	return nil
}

func (s *Server) whoami(c *call) error {
	return c.reply(http.StatusOK, api.Whoami{Principal: c.who, CSRFToken: c.csrf})
}

func (s *Server) signIn(c *call) error {
	if err := s.startBrowserSession(c, access.Bearer(c.r)); err != nil {
		return err
	}
	return s.whoami(c)
}

// startBrowserSession sets a cookie that stands for the caller's token.
func (s *Server) startBrowserSession(c *call, token string) error {
	length := sessionLength
	if c.who.SessionID != "" {
		length = time.Until(c.who.Expires)
	}
	c.csrf = rand.Text()
	value, err := s.cookies.seal(session{Token: token, CSRF: c.csrf, Expires: time.Now().Add(length)})
	if err == nil {
		c.setCookie(value, int(length.Seconds()))
	}
	return err
}

func (s *Server) signOut(c *call) error {
	if c.who.SessionID != "" && s.options.SSO != nil {
		c.subjects = []access.Entry{{Object: "sessions/" + c.who.SessionID}}
		if err := s.options.SSO.Revoke(c.ctx, c.who, c.who.SessionID); err != nil && !errors.Is(err, sso.ErrNotFound) {
			return err
		}
	}
	c.setCookie("", -1)
	return c.done(nil)
}

// setCookie names no path, so the browser takes that of the API as it sees it. The server cannot
// know that one behind a proxy that strips a prefix.
func (c *call) setCookie(value string, maxAge int) {
	http.SetCookie(c.w, &http.Cookie{
		Name: cookieName, Value: value, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.secure(),
	})
}

// secure reports whether the browser speaks TLS. Beyond loopback, a proxy has ended it.
func (c *call) secure() bool { return c.r.TLS != nil || !plainhttp.Loopback(c.r.Host) }

func (s *Server) exchangeIDToken(c *call) error {
	session, who, err := s.builtin.Exchange(c.ctx, access.Bearer(c.r))
	c.who = who
	return c.result(session, err)
}
