package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// outbox has a blob for each message that is not yet delivered or given up.
const outbox = "outbox/"

// letter names its Notification, and not the address: that is a secret, and may change or be forbidden meanwhile.
type letter struct {
	To      manifest.Key `json:"to"`
	Message Message      `json:"message"`
}

func (n *notifier) store(ctx context.Context, l letter) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return n.engine.Store().PutBlob(ctx, outbox+l.Message.ID, bytes.NewReader(data))
}

// resume delivers what an earlier process has left in the outbox.
func (n *notifier) resume(ctx context.Context, group *errgroup.Group) error {
	blobs, err := n.engine.Store().Blobs(ctx, outbox, "", 0)
	for _, blob := range blobs {
		body, err := n.engine.Store().OpenBlob(ctx, blob.Name)
		if err != nil {
			return err
		}
		var l letter
		if err := errors.Join(json.NewDecoder(body).Decode(&l), body.Close()); err != nil {
			return err
		}
		group.Go(func() error { return n.deliver(ctx, l) })
	}
	return err
}

func (n *notifier) deliver(ctx context.Context, l letter) error {
	err := n.retry(ctx, func() error {
		set, err := n.engine.Object(ctx, workspace.Ref{Kind: manifest.KindNotification, Key: l.To})
		if errors.Is(err, workspace.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		to, err := n.engine.Receiver(ctx, set.Notifications[0])
		if err != nil {
			return err
		}
		body, err := json.Marshal(render(l.Message, set.Notifications[0].Spec.Format))
		if err != nil {
			return err
		}
		return n.post(ctx, to, l.Message.ID, body)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err() // whoever leads next tries again
	}
	defer n.count(err, "notification", l.To, "type", l.Message.Type)
	if err := n.engine.Store().DeleteBlob(context.WithoutCancel(ctx), outbox+l.Message.ID); !errors.Is(err, state.ErrNotFound) {
		return err
	}
	return nil
}
