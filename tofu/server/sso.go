package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/server/internal/console"
)

const (
	ticketCookie  = "nigari_login"
	ticketSeconds = 600
	maxRedemption = 4 << 10
)

// withSSO makes a handler of one that needs single sign-on.
func (s *Server) withSSO(handle func(*call, *sso.People) error) handler {
	return func(c *call) error {
		if s.options.SSO == nil {
			return problem(http.StatusNotFound, api.CodeNotFound, "this server has no single sign-on; use a token, or have its operator start it with --sso")
		}
		return handle(c, s.options.SSO)
	}
}

func getSSO(c *call, people *sso.People) error {
	return c.reply(http.StatusOK, api.SSO{LoginURL: people.PublicURL() + api.Prefix + "/login"})
}

func beginLogin(c *call, people *sso.People) error {
	c.showsPages(people)
	address, ticket, err := people.Begin(c.ctx, sso.Request{
		Page: c.query.Get("page"), Challenge: c.query.Get("challenge"), Port: int(c.number("port")), Elevate: c.flag("elevate"),
	})
	if err != nil {
		return err
	}
	c.setTicket(ticket, ticketSeconds)
	return c.redirect(address)
}

func (s *Server) finishLogin(c *call, people *sso.People) error {
	c.showsPages(people)
	var ticket string
	if cookie, err := c.r.Cookie(ticketCookie); err == nil {
		ticket = cookie.Value
	}
	outcome, err := people.Finish(c.ctx, ticket, c.query)
	c.who = outcome.Who
	if errors.Is(err, auth.ErrUnauthenticated) && c.who.Name != "" {
		return problem(http.StatusForbidden, api.CodePermissionDenied, "%s", withoutKind(err.Error()))
	} else if err != nil {
		return err
	}
	c.subjects = []access.Entry{{Object: "sessions/" + c.who.SessionID}}
	c.auditOrLog(access.Succeeded, fmt.Sprintf("subject=%s elevated=%t", c.who.Identity.Subject, c.who.Elevated))
	c.setTicket("", -1)

	switch request := outcome.Request; {
	case request.Port != 0:
		return c.redirect(fmt.Sprintf("http://127.0.0.1:%d/?code=%s", request.Port, outcome.Secret))
	case request.Challenge != "":
		console.Message{
			Title: "Your code", Code: outcome.Secret,
			Text: "Paste it where you ran nigari login. Give it to nobody else: whoever asked for it will act as " + c.who.Identity.Name + ".",
		}.Write(c.w, http.StatusOK)
		return nil
	}
	if err := s.startBrowserSession(c, outcome.Secret); err != nil {
		return err
	}
	return c.redirect(people.PublicURL() + "/?signed-in" + cmp.Or(outcome.Request.Page, "#/"))
}

func redeemLogin(c *call, people *sso.People) error {
	var r api.Redemption
	if err := c.decode(maxRedemption, &r); err != nil {
		return err
	}
	session, who, err := people.Redeem(c.ctx, r.Code, r.Verifier)
	c.who, c.subjects = who, []access.Entry{{Object: "sessions/" + who.SessionID}}
	return c.result(session, err)
}

func listSessions(c *call, people *sso.People) error {
	sessions, err := people.Sessions(c.ctx, c.who)
	return c.result(pageOf(c, sessions, 1, func(s sso.Session) string { return s.ID }), err)
}

func revokeSession(c *call, people *sso.People) error {
	return c.done(people.Revoke(c.ctx, c.who, c.r.PathValue("id")))
}

// setTicket's cookie is Lax, since the provider's site sends the browser back.
func (c *call) setTicket(value string, maxAge int) {
	http.SetCookie(c.w, &http.Cookie{Name: ticketCookie, Value: value, MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.secure()})
}

func (c *call) redirect(address string) error {
	c.w.Header().Set("Location", address)
	c.w.Header().Set("Referrer-Policy", "no-referrer")
	return c.write(http.StatusSeeOther, "", nil)
}

// showsPages has a problem shown as a page, if a browser has come by a link.
func (c *call) showsPages(people *sso.People) {
	if !strings.Contains(c.r.Header.Get("Accept"), "text/html") {
		return
	}
	c.showProblem = func(p *api.Problem) {
		console.Message{Title: "You are not signed in", Text: withoutKind(p.Detail), Back: people.PublicURL() + "/"}.Write(c.w, p.Status)
	}
}

// withoutKind returns the reason in the text of an [auth.ErrUnauthenticated].
func withoutKind(text string) string {
	return strings.TrimPrefix(text, auth.ErrUnauthenticated.Error()+": ")
}
