package client

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// PutSnapshot uploads a local module's snapshot, unless the namespace has it.
func (c *Client) PutSnapshot(ctx context.Context, namespace, digest string, open func() (io.ReadCloser, error)) error {
	path := "/namespaces" + segment(namespace) + "/snapshots" + segment(digest)
	if err := c.send(ctx, request{path: path}); CodeOf(err) != CodeNotFound {
		return err
	}
	snapshot, err := open()
	if err != nil {
		return err
	}
	defer snapshot.Close()
	return c.send(ctx, request{method: http.MethodPut, path: path, stream: snapshot, slow: true})
}

// prepare uploads a bundle's snapshots, and returns the request for it.
func (c *Client) prepare(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (api.ApplyRequest, error) {
	if b == nil {
		b = &workspace.Bundle{}
	}
	r := api.ApplyRequest{
		Bundle: b, Faults: b.Faults, Selector: o.Selector.String(), Prune: o.Prune, PruneOnly: o.PruneOnly,
		Refresh: o.Replan, NoDependents: o.NoDependents, PlanOptions: o.PlanOptions,
	}
	if o.Approvals != nil {
		r.Approvals = []api.Approval{}
	}
	for key, approval := range o.Approvals {
		r.Approvals = append(r.Approvals, api.Approval{Key: key, Approval: approval})
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(4)
	seen := map[[2]string]bool{}
	for _, ws := range cmp.Or(b.Set, &manifest.Set{}).Workspaces {
		namespace, digest := ws.Metadata.Namespace, ws.Spec.Module.Digest
		if open := b.Snapshots[digest]; open != nil && len(b.Faults) == 0 && o.Selector.Matches(ws.Metadata.Labels) && !seen[[2]string{namespace, digest}] {
			seen[[2]string{namespace, digest}] = true
			uploads.Go(func() error { return c.PutSnapshot(ctx, namespace, digest, open) })
		}
	}
	return r, uploads.Wait()
}

// Submit queues work, and returns the operation for [Client.Wait]. The server knows who
// calls, so no Caller is sent. Of a Reconcile's Request, Replan and PlanOptions count.
func (c *Client) Submit(ctx context.Context, w workspace.Work) (*workspace.Operation, error) {
	r := request{method: http.MethodPost}
	switch {
	case w.Apply != nil:
		apply, err := c.prepare(ctx, w.Apply.Bundle, w.Apply.ApplyOptions)
		if err != nil {
			return nil, err
		}
		apply.Interactive = w.Interactive
		r.path, r.json, r.slow = "/apply", apply, true
	case w.Refresh != nil:
		r.path, r.json = "/refresh", api.RefreshRequest{Keys: w.Refresh, NoDependents: w.NoDependents, Full: w.Full}
	case w.Delete != nil:
		r.path, r.json = "/delete", api.DeleteRequest{Refs: w.Delete, Interactive: w.Interactive, Confirmed: w.Confirmed}
	case w.Approve != nil:
		r.path, r.json = c.at(w.Approve.Key)+"/approve", api.PlanDecision{PlanID: w.Approve.PlanID}
	case w.Reconcile != nil:
		r.path, r.json = c.at(w.Reconcile.Key)+"/runs", api.RunRequest{Replan: w.Reconcile.Replan, PlanOptions: w.Reconcile.PlanOptions}
	default:
		return nil, errors.New("there is no work to submit")
	}
	return pointer(fetch[workspace.Operation](ctx, c, r))
}

func pointer[T any](value T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return &value, nil
}

// WaitOptions adjust [Client.Wait].
type WaitOptions struct {
	// Observe is told of each event. One with a Review is a question for [Client.Answer].
	Observe func(workspace.Event)
	// PollInterval replaces [Options.PollInterval].
	PollInterval time.Duration
}

// Wait polls an operation until it is done. If ctx ends, the work goes on.
func (c *Client) Wait(ctx context.Context, operationID string, o WaitOptions) (workspace.Report, error) {
	for query := (url.Values{"wait": {"20"}}); ; {
		progress, err := fetch[workspace.Progress](ctx, c, request{path: "/operations" + segment(operationID), query: query})
		if err != nil {
			return nil, err
		}
		for _, event := range progress.Events {
			if o.Observe != nil {
				o.Observe(event)
			}
		}
		if progress.Done {
			return progress.Report, nil
		}
		query.Set("cursor", progress.Cursor)
		if err := sleep.For(ctx, cmp.Or(o.PollInterval, c.options.PollInterval)); err != nil {
			return nil, err
		}
	}
}

// Answer replies to a question of an interactive operation.
func (c *Client) Answer(ctx context.Context, operationID string, question workspace.Review, yes bool) error {
	return c.send(ctx, request{
		method: http.MethodPost, path: "/operations" + segment(operationID) + "/answers",
		json: api.Answer{Key: question.Key, PlanID: question.Plan.ID, Yes: yes},
	})
}

// Withdraw drops what an operation has queued, and stops what it runs, gracefully.
func (c *Client) Withdraw(ctx context.Context, operationID string) error {
	return c.send(ctx, request{method: http.MethodDelete, path: "/operations" + segment(operationID), slow: true})
}

// Deletions is [workspace.Engine.Deletions].
func (c *Client) Deletions(ctx context.Context, refs []workspace.Ref) ([]workspace.Deletion, error) {
	r := WriteOptions{DryRun: true}.request(http.MethodPost, "/delete")
	r.json = api.DeleteRequest{Refs: refs}
	page, err := fetch[api.Page[workspace.Deletion]](ctx, c, r)
	return page.Items, err
}

// Plan is [workspace.Engine.Plan], but that it uploads the snapshots. Of the Caller, Observe counts.
func (c *Client) Plan(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (report workspace.Report, err error) {
	body, err := c.prepare(ctx, b, o)
	if err != nil {
		return nil, err
	}
	return c.plan(ctx, "/plan", body, o.Caller)
}

// PlanDeletion is [workspace.Engine.PlanDeletion]. Of the Caller, Observe counts.
func (c *Client) PlanDeletion(ctx context.Context, keys []manifest.Key, caller workspace.Caller) (workspace.Report, error) {
	return c.plan(ctx, "/plan-deletion", api.PlanDeletionRequest{Keys: keys}, caller)
}

func (c *Client) plan(ctx context.Context, path string, body any, caller workspace.Caller) (report workspace.Report, err error) {
	err = c.do(ctx, request{method: http.MethodPost, path: path, json: body, slow: true}, func(answer *http.Response) error {
		lines := bufio.NewScanner(answer.Body)
		for lines.Buffer(nil, maxAnswer); lines.Scan(); {
			var line api.PlanLine
			switch err := unmarshal(lines.Bytes(), &line); {
			case err != nil:
				return err
			case line.Problem != nil:
				return line.Problem
			case line.Done:
				report = line.Report
				return nil
			case line.Event != nil && caller.Observe != nil:
				caller.Observe(*line.Event)
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return tooLong(maxAnswer)
		}
		return errors.New("the connection ended before the plan did")
	})
	return report, err
}

// Reject is [workspace.Engine.Reject].
func (c *Client) Reject(ctx context.Context, key manifest.Key, planID string) error {
	return c.send(ctx, request{method: http.MethodPost, path: c.at(key) + "/reject", json: api.PlanDecision{PlanID: planID}, slow: true})
}

// Cancel is [workspace.Engine.Cancel].
func (c *Client) Cancel(ctx context.Context, key manifest.Key) error {
	return c.CancelRun(ctx, key, "")
}

// CancelRun is [workspace.Engine.CancelRun].
func (c *Client) CancelRun(ctx context.Context, key manifest.Key, runID string) error {
	return c.send(ctx, request{method: http.MethodPost, path: c.at(key) + "/cancel", query: given(url.Values{"run": {runID}}), slow: true})
}

// Unlock is [workspace.Engine.Unlock].
func (c *Client) Unlock(ctx context.Context, key manifest.Key, lockID string) error {
	return c.send(ctx, request{method: http.MethodPost, path: c.at(key) + "/unlock", json: api.UnlockRequest{LockID: lockID}})
}

// Suspend is [workspace.Engine.Suspend].
func (c *Client) Suspend(ctx context.Context, key manifest.Key, reason string) error {
	return c.send(ctx, request{method: http.MethodPut, path: c.at(key) + "/suspension", json: api.SuspendRequest{Reason: reason}})
}

// Resume is [workspace.Engine.Resume].
func (c *Client) Resume(ctx context.Context, key manifest.Key) error {
	return c.send(ctx, request{method: http.MethodDelete, path: c.at(key) + "/suspension"})
}
