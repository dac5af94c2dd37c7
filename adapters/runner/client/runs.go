package client

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Outputs returns what a Workspace or a RemoteState shares with the caller. One that shares
// nothing is [CodeNotShared] or, to another tenant, [CodeNotFound] like one that does not exist.
func (c *Client) Outputs(ctx context.Context, key manifest.Key) (*workspace.Shared, error) {
	return pointer(fetch[workspace.Shared](ctx, c, request{path: c.at(key) + "/outputs"}))
}

// AllOutputs is for those who may read the Workspace itself. Unless they ask for the
// sensitive outputs, those are withheld.
func (c *Client) AllOutputs(ctx context.Context, key manifest.Key, sensitive bool) (*workspace.Shared, error) {
	query := url.Values{"sensitive": {strconv.FormatBool(sensitive)}}
	return pointer(fetch[workspace.Shared](ctx, c, request{path: c.at(key) + "/outputs/all", query: query}))
}

// Show is [workspace.Engine.Show].
func (c *Client) Show(ctx context.Context, key manifest.Key) (*workspace.Review, error) {
	return pointer(fetch[workspace.Review](ctx, c, request{path: c.at(key) + "/plan"}))
}

// Runs is [workspace.Engine.Runs].
func (c *Client) Runs(ctx context.Context, key manifest.Key, limit int) ([]workspace.Run, error) {
	return list[workspace.Run](ctx, c, c.at(key)+"/runs", nil, limit)
}

// Run is [workspace.Engine.Run].
func (c *Client) Run(ctx context.Context, key manifest.Key, runID string) (*workspace.Run, error) {
	return pointer(fetch[workspace.Run](ctx, c, request{path: c.at(key) + "/runs" + segment(runID)}))
}

// Log is [workspace.Engine.Log]. If the connection breaks, it resumes where it was.
func (c *Client) Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error {
	out := &counter{w: w}
	for broken := true; broken; {
		r := request{
			path: c.at(key) + "/runs" + segment(cmp.Or(runID, api.LatestRun)) + "/logs", slow: true,
			query: url.Values{"follow": {strconv.FormatBool(follow)}, "offset": {strconv.FormatInt(out.n, 10)}},
		}
		err := c.do(ctx, r, func(answer *http.Response) error {
			runID = cmp.Or(runID, answer.Header.Get(api.RunHeader))
			before := out.n
			_, err := io.Copy(out, answer.Body)
			broken = err != nil
			if broken && out.err == nil && out.n == before && !follow {
				return networkError{err}
			}
			return out.err
		})
		if err == nil && broken {
			err = sleep.For(ctx, 10*c.options.PollInterval)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// counter tells a writer's failure from a reader's, and how far it came.
type counter struct {
	w   io.Writer
	n   int64
	err error
}

func (c *counter) Write(p []byte) (n int, _ error) {
	n, c.err = c.w.Write(p)
	c.n += int64(n)
	return n, c.err
}
