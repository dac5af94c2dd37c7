package client

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// IssueToken returns a new token with its secret, which cannot be had again.
func (c *Client) IssueToken(ctx context.Context, r access.Request) (token access.Token, secret string, err error) {
	issued, err := fetch[api.IssuedToken](ctx, c, request{
		method: http.MethodPost, path: "/tokens",
		json: api.TokenRequest{Name: r.Name, Grant: r.Grant, Lifetime: manifest.Duration(r.Lifetime)},
	})
	return issued.Token, issued.Secret, err
}

// Token describes a token, active or not.
func (c *Client) Token(ctx context.Context, name string) (access.Token, error) {
	return fetch[access.Token](ctx, c, request{path: "/tokens" + segment(name)})
}

// Tokens lists the tokens of the caller's namespaces.
func (c *Client) Tokens(ctx context.Context) ([]access.Token, error) {
	return list[access.Token](ctx, c, "/tokens", nil, 0)
}

// RevokeToken ends a token, and all that it issued.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/tokens" + segment(name)})
}

// Audit returns up to limit entries, or with limit 0 all, newest first: those of a
// namespace or, with none, of the whole server.
func (c *Client) Audit(ctx context.Context, namespace string, limit int) ([]access.Entry, error) {
	return c.AuditSince(ctx, namespace, time.Time{}, limit)
}

// AuditSince is [Client.Audit] without the entries before a time.
func (c *Client) AuditSince(ctx context.Context, namespace string, since time.Time, limit int) ([]access.Entry, error) {
	path := "/audit"
	if namespace != "" {
		path = "/namespaces" + segment(namespace) + path
	}
	return list[access.Entry](ctx, c, path, given(url.Values{"since": {moment(since)}}), limit)
}
