package client

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// PullState returns one version of a state, or with version 0 the current one.
func (c *Client) PullState(ctx context.Context, key manifest.Key, version int64) (doc []byte, err error) {
	err = c.do(ctx, request{path: fmt.Sprint(c.at(key), "/state/versions/", version), slow: true}, func(answer *http.Response) (err error) {
		doc, err = readAll(answer.Body, state.DefaultMaxSize)
		return err
	})
	return doc, err
}

// PullFiles is [workspace.Engine.PullFiles].
func (c *Client) PullFiles(ctx context.Context, key manifest.Key, version int64) (archive []byte, err error) {
	err = c.do(ctx, request{path: fmt.Sprint(c.at(key), "/state/versions/", version, "/files"), slow: true}, func(answer *http.Response) (err error) {
		archive, err = readAll(answer.Body, state.DefaultMaxSize)
		return err
	})
	return archive, err
}

// PushState makes doc the current state. Unless forced, one of another lineage or with a
// lower serial is [CodeStaleState].
func (c *Client) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool) error {
	return c.send(ctx, request{
		method: http.MethodPost, path: c.at(key) + "/state/versions", query: url.Values{"force": {strconv.FormatBool(force)}},
		raw: doc, slow: true,
	})
}

// StateHistory lists a state's versions, newest first.
func (c *Client) StateHistory(ctx context.Context, key manifest.Key) ([]state.StateInfo, error) {
	versions, err := list[api.StateVersion](ctx, c, c.at(key)+"/state/versions", nil, 0)
	var history []state.StateInfo
	for _, v := range versions {
		history = append(history, state.StateInfo(v))
	}
	return history, err
}

// RestoreState makes a copy of an old version the newest.
func (c *Client) RestoreState(ctx context.Context, key manifest.Key, version int64) error {
	return c.send(ctx, request{method: http.MethodPost, path: fmt.Sprint(c.at(key), "/state/versions/", version, "/restore"), slow: true})
}

// CheckStore is [state.Store.Check].
func (c *Client) CheckStore(ctx context.Context) (state.Report, error) {
	found, err := fetch[api.StoreReport](ctx, c, request{path: "/store/check", slow: true})
	report := state.Report{Records: found.Records, States: found.States, Blobs: found.Blobs, Rekeying: found.Rekeying}
	for _, damage := range found.Damage {
		report.Damage = append(report.Damage, new(state.CorruptError(damage)))
	}
	return report, err
}

// Prune applies the retention to the whole store, and returns how many objects it removed.
func (c *Client) Prune(ctx context.Context) (removed int, err error) {
	pruned, err := fetch[api.Pruned](ctx, c, request{method: http.MethodPost, path: "/store/prune", slow: true})
	return pruned.Removed, err
}
