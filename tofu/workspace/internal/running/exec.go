package running

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Exec carries out the engine's method of that name, whose comment has the contract.
func (rn *Runner) Exec(ctx context.Context, key manifest.Key, cmd model.Command, caller model.Caller) error {
	if _, _, _, err := rn.DB.ReadWorkspace(ctx, key); err != nil {
		return err
	}
	return rn.holding(ctx, key, caller, records.RunOperation+"exec", func(h *heldLock) error {
		v := rn.freshAssessor()
		a, err := v.AssessByHand(ctx, key, h.lock.Record(), h.ledger, caller)
		if s, ok := records.AsBlocker(err); ok {
			return phrase.Refused("workspace %s: %s", key.Name, s.Message)
		} else if err != nil {
			return err
		}
		r := rn.newRun(v, h, a)
		ctx, stop := r.supervise(ctx)
		defer stop()
		r.deadline.pause()
		return r.exec(ctx, cmd)
	})
}

func (r *run) exec(ctx context.Context, cmd model.Command) error {
	h, l := r.heldLock, r.Ledger
	if err := r.adoptSource(); err != nil {
		return err
	}
	job, err := r.newJob(ctx, h.id, driver.ForApply)
	if err != nil {
		return err
	}
	job.State, job.Log = h, io.Discard
	job.FormerDir = r.wantedLayout(r.recordedLayout(ctx)).Certain().FormerDir
	if r.session, err = h.site.Start(ctx, job); err != nil {
		return errors.New(wordsOf(err))
	}
	defer r.session.Close()
	defer r.dropIdentity()
	if err := r.keepIdentity(ctx, r.session); err != nil {
		return err
	}

	l.Applying = &records.OpenApply{Run: r.entry, Inputs: r.Digests}
	h.announce(model.Transition{Type: model.ApplyStarted, RunID: h.id})
	if err := h.save(state.Change{}); err != nil {
		return err
	}
	failure := r.session.Exec(ctx, cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr)
	if err := r.closeApply(ctx); err != nil {
		return errors.Join(err, failure)
	}
	// The arguments may hold a secret that nothing knows to mask, so only the program is kept.
	r.entry.End, r.entry.Outcome, r.entry.Message = h.db.Now(), model.Applied, "ran a command by hand"
	if len(cmd.Args) > 0 {
		r.entry.Message = fmt.Sprintf("ran %q by hand", cmd.Args[0])
	}
	if failure != nil {
		r.entry.Outcome = model.Failed
	}
	writing, cancel := h.writing()
	defer cancel()
	if records.StateVersion(h.lock.Record()) != r.Digests.State {
		h.edited(writing, r.Request.Caller)
	}
	recorded := h.db.PutRun(writing, r.Key, r.entry, true)
	h.announce(records.RunEnded(r.entry, true))
	if err := h.release(state.Change{}); err != nil {
		return errors.Join(err, failure)
	}
	return errors.Join(failure, recorded, h.site.Settle())
}
