package running

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// awaitRetry reports whether spec.retry has a failure tried again, once its delay is over.
func (p *planner) awaitRetry(ctx context.Context, reason manifest.Reason, message string) bool {
	retry := p.Spec.Retry
	attempts, delay := cmp.Or(retry.Attempts, 3), cmp.Or(retry.Delay, manifest.Duration(5*time.Second))
	unwrapped := strings.Join(strings.Fields(message), " ")
	matches := slices.ContainsFunc(retry.On, func(pattern string) bool {
		re, err := regexp.Compile(pattern)
		return err == nil && (re.MatchString(message) || re.MatchString(unwrapped))
	})
	if !matches || reason == manifest.ReasonHookFailed || p.retries+1 >= attempts || ctx.Err() != nil {
		return false
	}
	p.retries++
	news := fmt.Sprintf("%s, in a way that spec.retry names; attempt %d of %d follows in %s", reason, p.retries+1, attempts, delay)
	fmt.Fprintf(p.job.Log, "\n%s\n\n", news)
	p.Request.Tell(model.Event{Key: p.Key, Phase: model.PhasePreparing, Message: news})
	return sleep.For(ctx, time.Duration(delay)) == nil
}

// attempts is [run.planAndApply], and again after an apply that spec.retry names. Each attempt plans
// from the state that the last one left, and goes through the gate as a later run would.
func (r *run) attempts(ctx context.Context) error {
	for backoff := r.Ledger.Backoff; ; {
		err := r.planAndApply(ctx)
		if err != nil || r.result.Reason != manifest.ReasonApplyFailed || len(r.Spec.Retry.On) == 0 || r.Ledger.Uncertain != nil {
			return err
		}
		h := r.heldLock
		if err := h.save(state.Change{Parts: r.parts}); err != nil {
			return err
		}
		if r.parts = map[string][]byte{}; !r.awaitRetry(ctx, r.result.Reason, r.result.Message) {
			return nil
		}
		r.dropIdentity()
		if err := cmp.Or(r.session.Close(), h.site.Settle()); err != nil {
			return err
		}
		r.session, r.entry.Approval, r.Ledger.Backoff = nil, nil, backoff
		r.Record, r.Adopt = h.lock.Record(), nil
		r.Digests.State = records.StateVersion(r.Record)
		r.report("", "", "")
	}
}
