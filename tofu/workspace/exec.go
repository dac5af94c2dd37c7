package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Command is a program to run by hand, with its streams.
type Command struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Exec runs a command in a Workspace's prepared directory, with its variables, providers
// and state, under its lock. It passes no gate, and what it prints is not masked. Where the
// present inputs cannot be had, or the Workspace is being deleted, those of the last apply
// serve. It works on a suspended Workspace. If the command fails, the error wraps its own.
func (e *Engine) Exec(ctx context.Context, key manifest.Key, cmd Command, caller Caller) error {
	if _, _, _, err := e.readWorkspace(ctx, key); err != nil {
		return err
	}
	return e.holding(ctx, key, caller, runOperation+"exec", func(h *heldLock) error {
		v := e.view()
		a, err := v.assessByHand(ctx, h, caller)
		if s, ok := asBlocker(err); ok {
			return refused("workspace %s: %s", key.Name, s.Message)
		} else if err != nil {
			return err
		}
		r := newRun(v, h, a)
		ctx, stop := r.supervise(ctx)
		defer stop()
		r.deadline.pause()
		return r.exec(ctx, cmd)
	})
}

func (v *view) assessByHand(ctx context.Context, h *heldLock, caller Caller) (*assessment, error) {
	a, err := v.begin(ctx, h.key, h.lock.Record(), h.ledger, Request{Caller: caller, Replan: true})
	if err == nil {
		err = v.inPlace(a)
	}
	if err != nil {
		return nil, err
	}
	if a.desired.Deleting == nil {
		err = v.assessChange(ctx, a, nil)
	}
	if _, gone := asBlocker(err); gone && a.ledger.Module != nil || a.desired.Deleting != nil {
		a.adopt, a.source = nil, a.ledger.Source
		if err = v.destroyInputs(ctx, a); err == nil {
			err = v.fetch(ctx, a, a.inputs.Module)
		}
	}
	a.trigger, a.digests.State = "exec", stateVersion(a.record)
	return a, err
}

func (r *run) exec(ctx context.Context, cmd Command) error {
	h, l := r.heldLock, r.ledger
	if err := r.adoptSource(); err != nil {
		return err
	}
	job, err := r.view.job(ctx, r.assessment, h.id, ForApply)
	if err != nil {
		return err
	}
	job.State, job.Log = h, io.Discard
	job.FormerDir = r.wantedLayout(r.view.recordedLayout(ctx, r.assessment)).certain().FormerDir
	if r.session, err = h.site.Start(ctx, job); err != nil {
		return errors.New(wordsOf(err))
	}
	defer r.session.Close()

	l.Applying = &openApply{Run: r.entry, Inputs: r.digests}
	h.announce(Transition{Type: ApplyStarted, RunID: h.id})
	if err := h.save(state.Change{}); err != nil {
		return err
	}
	failure := r.session.Exec(ctx, cmd.Args, cmd.Stdin, cmd.Stdout, cmd.Stderr)
	if err := r.closeApply(ctx); err != nil {
		return errors.Join(err, failure)
	}
	// The arguments may hold a secret that nothing knows to mask, so only the program is kept.
	r.entry.End, r.entry.Outcome, r.entry.Message = h.now(), Applied, "ran a command by hand"
	if len(cmd.Args) > 0 {
		r.entry.Message = fmt.Sprintf("ran %q by hand", cmd.Args[0])
	}
	if failure != nil {
		r.entry.Outcome = Failed
	}
	writing, cancel := h.writing()
	defer cancel()
	if stateVersion(h.lock.Record()) != r.digests.State {
		h.edited(writing, r.request.Caller)
	}
	recorded := h.putRun(writing, r.key, r.entry, true)
	h.announce(runEnded(r.entry, true))
	if err := h.release(state.Change{}); err != nil {
		return errors.Join(err, failure)
	}
	return errors.Join(failure, recorded, h.site.Settle())
}
