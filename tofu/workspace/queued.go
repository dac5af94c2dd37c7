package workspace

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// ReportQueued lets a scheduler say what a Workspace waits for. The message becomes the first
// event of each request that [Engine.Submit] queued for it. A request that already has an event
// is left alone, so several schedulers may all report, and a late report does no harm.
func (e *Engine) ReportQueued(ctx context.Context, key manifest.Key, message string) error {
	i, err := load[desired](ctx, e.store, workspaceRef(key))
	if i == nil {
		return err
	}
	for _, q := range i.Requests {
		first := eventsBlob(q.Operation, q.Index, 1)
		if err := e.putJSON(ctx, first, []Event{{Key: key, Phase: PhaseQueued, Message: message}}); err != nil {
			return err
		}
	}
	return nil
}
