package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// RequestSync is [workspace.Engine.RequestSync].
func (c *Client) RequestSync(ctx context.Context, key manifest.Key) (int64, error) {
	answer, err := fetch[api.SyncRequest](ctx, c, request{method: http.MethodPost, path: c.Repositories().path(key) + "/sync"})
	return answer.Number, err
}

// PullRequestPlan returns the last plan of one of a Repository's pull requests.
func (c *Client) PullRequestPlan(ctx context.Context, key manifest.Key, number int) (*api.PullRequestPlan, error) {
	return pointer(fetch[api.PullRequestPlan](ctx, c, request{path: fmt.Sprint(c.Repositories().path(key), "/pulls/", number)}))
}
