package notify

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/tofu/workspace"
)

// connections bounds the requests under way to one of the operator's URLs.
const connections = 8

// webhook tells one of the operator's URLs of each event by itself.
type webhook struct {
	*Sender
	engine *workspace.Engine
	url    *url.URL
	busy   chan struct{}
}

func (w *webhook) send(ctx context.Context, group *errgroup.Group, cursor string, pending chan<- delivery) error {
	for t, err := range w.engine.Watch(ctx, cursor) {
		if err != nil {
			return err
		}
		d := delivery{cursor: t.Cursor}
		if t.Type == workspace.WorkspaceFailed || t.Type == workspace.WorkspaceDrifted || t.Type == workspace.WorkspaceAwaitingApproval {
			d.done = make(chan struct{})
			group.Go(func() error { return w.tell(ctx, t, d.done) })
		}
		if err := d.join(ctx, pending); err != nil {
			return err
		}
	}
	return nil
}

func (w *webhook) tell(ctx context.Context, t workspace.Transition, done chan<- struct{}) error {
	event, err := w.event(ctx, w.engine, t)
	if err != nil {
		return err
	}
	body, err := json.Marshal(event)
	if err != nil {
		return err
	}
	err = w.retry(ctx, func() error {
		w.busy <- struct{}{}
		defer func() { <-w.busy }()
		return w.post(ctx, &workspace.Receiver{URL: w.url.String(), SigningKey: w.key}, t.ID, body)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // whoever leads next tries again
	}
	close(done)
	w.count(err, "host", w.url.Host, "type", t.Type, "workspace", t.Object.Key)
	return nil
}

// event returns a transition with its Workspace's labels and its link.
func (s *Sender) event(ctx context.Context, e *workspace.Engine, t workspace.Transition) (Event, error) {
	key := t.Object.Key
	event := Event{ID: t.ID, Type: t.Type, Timestamp: t.Time, Workspace: key, Reason: t.Reason, Message: t.Message, RunID: t.RunID, Plan: t.Plan}
	if s.options.PublicURL != "" {
		event.URL = strings.TrimSuffix(s.options.PublicURL, "/") + "/#/workspaces/" + key.Namespace + "/" + key.Name
		if t.Type == workspace.WorkspaceDrifted || t.Type == workspace.WorkspaceAwaitingApproval {
			event.URL += "/plan"
		}
	}
	if t.RunID != "" {
		if run, err := e.Run(ctx, key, t.RunID); err == nil { // the event is worth sending without it
			event.Commit = run.Commit
		}
	}
	ws, err := e.Get(ctx, key)
	if err == nil {
		event.Labels = ws.Metadata.Labels
	} else if errors.Is(err, workspace.ErrNotFound) {
		err = nil
	}
	return event, err
}
