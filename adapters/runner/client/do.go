package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Do is [workspace.Engine.Do] through a server. It waits while a Workspace is busy, follows the work,
// and withdraws it if ctx ends. Of the caller it uses Observe and Confirm: a server knows who calls.
func (c *Client) Do(ctx context.Context, w workspace.Work, caller workspace.Caller) (workspace.Report, error) {
	if caller.Observe == nil {
		caller.Observe = func(workspace.Event) {}
	}
	w.Interactive = caller.Confirm != nil
	op, err := c.submitWhenFree(ctx, w)
	if err != nil {
		return nil, err
	}
	following, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	defer fail(nil)
	defer context.AfterFunc(ctx, func() {
		if err := c.Withdraw(following, op.ID); err != nil {
			fail(err)
		}
	})()

	var questions sync.WaitGroup
	defer questions.Wait()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	drop := map[manifest.Key]func(){}
	report, err := c.Wait(following, op.ID, WaitOptions{Observe: func(e workspace.Event) {
		if moot := drop[e.Key]; moot != nil && e.Phase == workspace.PhaseDone {
			moot()
		}
		if e.Review == nil || caller.Confirm == nil {
			caller.Observe(e)
			return
		}
		ctx, moot := context.WithCancel(asking)
		drop[e.Key] = moot
		questions.Go(func() { c.ask(ctx, op.ID, *e.Review, caller) })
	}})
	if err != nil {
		return nil, fmt.Errorf("%w\nThe server goes on with operation %s", err, op.ID)
	}
	return report, nil
}

// submitWhenFree waits while a Workspace is busy, as work on a store waits for its lock.
func (c *Client) submitWhenFree(ctx context.Context, w workspace.Work) (*workspace.Operation, error) {
	for told := ""; ; {
		// Cut off at once, the request might be accepted, and nobody left to withdraw it.
		patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		stop := context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, giveUp) })
		op, err := c.Submit(patient, w)
		stop()
		giveUp()
		busy, ok := errors.AsType[*Problem](err)
		if !ok || busy.Code != CodeBusy {
			return op, err
		}
		if what, _, _ := strings.Cut(busy.Detail, ";"); what != told {
			told = what
			c.options.Logger.Info("waiting: " + what)
		}
		if sleep.For(ctx, time.Second) != nil {
			return nil, context.Cause(ctx)
		}
	}
}

func (c *Client) ask(ctx context.Context, operation string, question workspace.Review, caller workspace.Caller) {
	yes, err := caller.Confirm(ctx, question)
	if ctx.Err() != nil {
		return
	}
	if err = errors.Join(err, c.Answer(ctx, operation, question, yes && err == nil)); err != nil && ctx.Err() == nil {
		c.options.Logger.Warn("the answer was not taken, and counts as a no", "error", err)
		_ = c.Answer(ctx, operation, question, false) // with none at all it is a no too, only later
	}
}
