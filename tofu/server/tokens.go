package server

import (
	"net/http"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

func (s *Server) listTokens(c *call) error {
	tokens, err := s.options.Tokens.List(c.ctx, c.who)
	return c.result(pageOf(c, tokens, 1, func(t access.Token) string { return t.Name }), err)
}

func (s *Server) createToken(c *call) error {
	var r api.TokenRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.subjects = []access.Entry{{Object: "tokens/" + r.Name, Detail: access.Request{Grant: r.Grant}.Describe()}}
	token, secret, err := s.options.Tokens.Issue(c.ctx, c.who, access.Request{Name: r.Name, Grant: r.Grant, Lifetime: time.Duration(r.Lifetime)})
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, api.IssuedToken{Token: token, Secret: secret})
}

func (s *Server) getToken(c *call) error {
	return c.result(s.options.Tokens.Get(c.ctx, c.who, c.r.PathValue("name")))
}

func (s *Server) revokeToken(c *call) error {
	return c.done(s.options.Tokens.Revoke(c.ctx, c.who, c.r.PathValue("name")))
}
