package client

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/server/api"
)

// Worker is a process that runs Workspaces for a cluster. The API's document describes its fields.
type Worker = api.Worker

// Workers lists the workers of the server's store, by host.
func (c *Client) Workers(ctx context.Context) ([]Worker, error) {
	return list[Worker](ctx, c, "/workers", nil, 0)
}
