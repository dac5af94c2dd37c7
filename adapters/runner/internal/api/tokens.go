package api

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/protocol"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
)

func (s *Server) listTokens(c *call) error {
	tokens, err := s.options.Tokens.List(c.ctx, c.who)
	return c.result(pageOf(c, tokens, 1, func(t access.Token) string { return t.Name }), err)
}

func (s *Server) createToken(c *call) error {
	var r protocol.TokenRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.subjects = []access.Entry{{Object: "tokens/" + r.Name, Detail: DescribeGrant(r.Grant)}}
	token, secret, err := s.options.Tokens.Issue(c.ctx, c.who, access.Request{Name: r.Name, Grant: r.Grant, Lifetime: time.Duration(r.Lifetime)})
	if err != nil {
		return err
	}
	return c.reply(http.StatusCreated, protocol.IssuedToken{Token: token, Secret: secret})
}

// DescribeGrant is a new token's detail in the audit log.
func DescribeGrant(g auth.Grant) string {
	var roles []string
	for _, role := range g.AllRoles() {
		roles = append(roles, string(role))
	}
	return fmt.Sprintf("role=%s permissions=%v namespaces=%v elevated=%t", strings.Join(roles, ","), g.Permissions, g.Namespaces, g.Elevated)
}

func (s *Server) getToken(c *call) error {
	return c.result(s.options.Tokens.Get(c.ctx, c.who, c.r.PathValue("name")))
}

func (s *Server) revokeToken(c *call) error {
	return c.done(s.options.Tokens.Revoke(c.ctx, c.who, c.r.PathValue("name")))
}
