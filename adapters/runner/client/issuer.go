package client

import (
	"context"

	"github.com/nigari-dev/nigari/auth/issuer"
)

// Issuer returns the documents by which a cloud knows the server's runs.
func (c *Client) Issuer(ctx context.Context) (*issuer.Documents, error) {
	return pointer(fetch[issuer.Documents](ctx, c, request{path: "/issuer"}))
}
