package service

import (
	"context"
	"net/http"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// amend forgets or untaints an object. It changes only the record and asks the provider nothing,
// so it works for an object that the provider can no longer read. Held is nil in a dry run.
func (c *call) amend(ctx context.Context, record *records.Record, held *records.Held) (records.Result, error) {
	switch {
	case c.DryRun:
		return c.planned(&tofu.Plan{Action: tofu.Action(c.Action), Before: record.Object.Value, After: cty.NilVal})
	case c.Action == Untaint && !record.Object.Tainted:
		return c.stored(http.StatusOK, record, nil)
	}
	if err := c.announce(ctx, &tofu.Plan{Action: tofu.Action(c.Action)}); err != nil {
		return records.Result{}, err
	}
	c.changed = true
	if c.Action == Forget {
		return records.Result{Status: http.StatusNoContent}, c.persist(ctx, held.Remove)
	}
	held.Object.Tainted = false
	return c.stored(http.StatusOK, held.Record, c.persist(ctx, held.Save))
}
