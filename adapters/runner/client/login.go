package client

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/internal/loginfile"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// SavedLogin gives the session that `nigari login` keeps for a server, for the user whose
// environment is env, or [auth.ErrNoToken]. It reads the file for each request.
func SavedLogin(env []string, server string) auth.TokenSource {
	file := loginfile.For(env, server)
	return auth.TokenFunc(func(context.Context) (string, error) { return file.Read() })
}

// LoginURL returns the address at which a person signs in on behalf of a program. That ends with a
// code for [Client.RedeemLogin]. Neither sends the client's token.
func (c *Client) LoginURL(ctx context.Context, r sso.Request) (string, error) {
	where, err := fetch[api.SSO](ctx, c, request{path: "/sso", token: auth.StaticToken("")})
	if err != nil {
		return "", err
	}
	address, err := checkURL(where.LoginURL) // a browser will be told to open it
	if err != nil {
		return "", errors.New("the server's address for signing in is not an https URL")
	}
	query := given(url.Values{"challenge": {r.Challenge}, "page": {r.Page}})
	if r.Port != 0 {
		query.Set("port", strconv.Itoa(r.Port))
	}
	if r.Elevate {
		query.Set("elevate", "true")
	}
	return address + "?" + query.Encode(), nil
}

// RedeemLogin trades a code, and the verifier of the request's challenge, for a session.
func (c *Client) RedeemLogin(ctx context.Context, code, verifier string) (auth.Session, error) {
	return fetch[auth.Session](ctx, c, request{
		method: http.MethodPost, path: "/login", token: auth.StaticToken(""), json: api.Redemption{Code: code, Verifier: verifier},
	})
}

// Logout ends the caller's session on the server.
func (c *Client) Logout(ctx context.Context) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/session"})
}

// Sessions lists the caller's sessions, and those of the people whom it manages.
func (c *Client) Sessions(ctx context.Context) ([]sso.Session, error) {
	return list[sso.Session](ctx, c, "/sessions", nil, 0)
}

// RevokeSession ends a person's session.
func (c *Client) RevokeSession(ctx context.Context, id string) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/sessions" + segment(id)})
}
