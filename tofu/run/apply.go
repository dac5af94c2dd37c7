package run

import (
	"context"
	"errors"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/tuning"
)

// Apply applies the last plan, once. It is the only command whose writes to the
// state are accepted, besides [Run.Exec].
//
// It first reserves room on the disk for the state, and does not start if it cannot.
// Whatever comes of it, the directory then has a [Leftover] for the caller to
// settle. While it has one from before, Apply returns [ErrUnsettled].
func (r *Run) Apply(ctx context.Context) error {
	return r.supervise(ctx, false, func() (ending, error) {
		if !r.planned {
			return exited, errors.New("there is no plan to apply")
		}
		r.planned = false
		tuning.MakeRoom(r.planSize)
		undo, err := r.offerEncryptionVariables(ctx)
		if err != nil {
			return exited, err
		}
		defer undo()
		r.tofu.Transcript = r.dir.path(applyOutputFile)
		defer func() { r.tofu.Transcript = r.dir.path(outputFile) }()
		defer r.reporter.Flush()
		err = r.attached(ctx, applying, func() error { return r.tofu.Apply(ctx, r.dir.path(planFile)) })
		failed, ok := errors.AsType[*cli.Error](err)
		if ok {
			dropRescueAdvice(failed)
		}
		switch {
		case !ok || failed.ExitCode == 1 && len(failed.Diagnostics) > 0:
			return exited, err
		case failed.Signal == "interrupt":
			return interrupted, err
		case failed.ExitCode == 0, failed.ExitCode == 1:
			return unproven, err
		}
		return killed, err
	})
}

// ending is how a command's process ended.
type ending int

const (
	exited ending = iota // by itself, or it never started
	// interrupted is death by SIGINT: OpenTofu's, in the moments before it listens
	// for one, or that of a shell around it.
	interrupted
	// unproven is an exit status that a wrapper may have made of a crash. Only the output can tell.
	unproven
	killed // or crashed
)

// supervise runs a command that may write the state, and leaves its Leftover.
func (r *Run) supervise(ctx context.Context, user bool, command func() (ending, error)) error {
	d := r.dir
	if d.run != r {
		return errClosed
	}
	if left, err := d.Leftover(); err != nil {
		return err
	} else if left != nil {
		return ErrUnsettled
	}
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	rec := record{RunID: r.spec.RunID, ModuleDir: r.layout.module, Command: user}
	for _, secret := range r.mask.Secrets() {
		rec.Secrets = append(rec.Secrets, []byte(secret))
	}
	j, err := d.begin(rec)
	if err == nil {
		err = r.backend.load(ctx)
	}
	if err == nil {
		err = d.reserve(roomFor(len(r.backend.current()), r.planSize))
	}
	if err != nil {
		d.conclude(&Leftover{RunID: rec.RunID, Complete: true})
		return r.reporter.CleanError(err)
	}

	r.backend.allowWrites(j)
	log := r.reporter.Record()
	end, err := command()
	r.backend.allowWrites(nil)

	if j.fault != nil {
		err = withFault(err, j.fault)
	}
	left, e, gatherErr := d.gather(rec, j.unsaved)
	if gatherErr != nil {
		d.leftover = &Leftover{RunID: rec.RunID, State: j.unsaved, InMemory: j.unsaved != nil && !d.hasUnsaved()}
		return r.reporter.CleanError(errors.Join(err, gatherErr))
	}
	left.Log = log()
	switch end {
	case exited:
		// Output that the disk refused may have told of a provider's death.
		answered := !e.Abandoned && (err == nil || !e.Torn)
		left.Complete = answered && (!e.SaveFailed || e.Rescued || j.unsaved != nil)
	case interrupted, unproven:
		left.Complete = !j.committed || !user && e.ProvesComplete()
	}
	d.conclude(left)
	return r.reporter.CleanError(err)
}
