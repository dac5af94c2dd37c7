package client

import (
	"context"
	"maps"
	"net/url"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Find is [workspace.Engine.Find].
func (c *Client) Find(ctx context.Context, q workspace.Query) (*workspace.Found, error) {
	return pointer(fetch[workspace.Found](ctx, c, request{path: "/find", slow: true, query: given(url.Values{
		"namespace": {q.Namespace}, "workspace": {q.Workspace}, "text": {q.Text}, "type": {q.Type}, "contested": {yes(q.Contested)},
		"module": {q.Module}, "provider": {q.Provider}, "opentofu": {yes(q.OpenTofu)}, "version": {q.Version}, "limit": {positive(q.Limit)},
	})}))
}

// RunsSince is [workspace.Engine.RunsSince].
func (c *Client) RunsSince(ctx context.Context, q workspace.RunQuery) ([]workspace.Run, error) {
	page, err := fetch[api.Page[workspace.Run]](ctx, c, request{path: "/runs", slow: true, query: given(url.Values{
		"namespace": {q.Namespace}, "since": {moment(q.Since)}, "all": {yes(q.All)}, "limit": {positive(q.Limit)},
	})})
	return page.Items, err
}

// given drops the empty parameters. The functions below give an empty text for a zero value.
func given(query url.Values) url.Values {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return query
}

func yes(b bool) string {
	if !b {
		return ""
	}
	return "true"
}

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}
