package schedule

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/tofu/internal/fairshare"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// A broker hands a pool's visits to its workers in order, so runs that hang would hold up every
// namespace. Workers therefore also serve a spare queue. A dispatcher that finds a namespace's
// oldest wake-up still waiting sends it there too. The first stays where it is, and finds nothing
// to do when its turn comes.

// outcome is how a wake-up ended.
type outcome struct {
	ran bool
	err error
}

// awaitVisit wakes a Workspace, and returns when a worker has visited it from either queue.
func (d *dispatcher) awaitVisit(ctx context.Context, w *wait) (ran bool, err error) {
	queue := Queue{Store: d.options.Store.ID(), Pool: w.pool}
	outcomes := make(chan outcome, 2)
	go func() {
		ran, err := d.options.Broker.Wake(ctx, queue, w.key)
		outcomes <- outcome{ran, err}
	}()
	go func() {
		if ran, visited := d.watchWait(ctx, queue, w); visited {
			outcomes <- outcome{ran: ran}
		}
	}()
	first := <-outcomes
	return first.ran, first.err
}

// watchWait looks after a wake-up that no worker takes: it says what that waits for, and tries
// the spare queue. It reports whether a visit was made there.
func (d *dispatcher) watchWait(ctx context.Context, queue Queue, w *wait) (ran, visited bool) {
	told := false
	for sleep.For(ctx, fairshare.Patience) == nil {
		older, younger := d.othersThan(w)
		slots := d.slotsOf(w.pool)
		oldestOfNamespace := !slices.ContainsFunc(older, func(key manifest.Key) bool { return key.Namespace == w.key.Namespace })
		surelyFull := len(older) >= slots.Common
		if !oldestOfNamespace && (told || !surelyFull) {
			continue
		}
		schedule, err := d.engine.Schedule(ctx, w.key)
		if err != nil {
			continue // the visit meets the same fault, and reports it
		}
		if schedule.Status.Lock != nil && !schedule.Status.Is(manifest.StateLocked) {
			// It has a run. If another server's wake-up began that, this one outlasts it.
			told = true
			continue
		}
		if !surelyFull && !d.hasBacklog(ctx, queue) {
			continue // a worker has it, and is fetching its module
		}
		if !told {
			told = true
			ahead := older
			if len(ahead) == 0 { // it was overtaken, as by another server's wake-up
				ahead = younger
			}
			d.tell(ctx, w, fairshare.Behind(w.key.Namespace, 0, ahead))
		}
		if !oldestOfNamespace || slots.Spare == 0 {
			continue
		}
		ran, err := d.options.Broker.Wake(ctx, Queue{Store: queue.Store, Pool: queue.Pool, Spare: true}, w.key)
		if err == nil {
			return ran, true
		} else if !errors.Is(err, ErrDeclined) {
			d.options.Logger.Debug("a wake-up for a spare slot is sent again", "workspace", w.key, "error", err)
		}
	}
	return false, false
}

// othersThan returns the Workspaces of the other wake-ups in w's pool that are not over.
func (d *dispatcher) othersThan(w *wait) (older, younger []manifest.Key) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for other := range d.waits {
		switch {
		case other.pool != w.pool:
		case other.number < w.number:
			older = append(older, other.key)
		case other.number > w.number:
			younger = append(younger, other.key)
		}
	}
	return older, younger
}

// hasBacklog finds a pool full of runs that this dispatcher did not ask for, such as those of timers.
func (d *dispatcher) hasBacklog(ctx context.Context, queue Queue) bool {
	n, err := d.backlogs.Do(ctx, queue, time.Second, func() (int, error) { return d.options.Broker.Backlog(ctx, queue) })
	return n > 0 || err != nil
}

func (d *dispatcher) tell(ctx context.Context, w *wait, message string) {
	if ctx.Err() != nil {
		return // the wait is over, and another may have begun
	}
	d.Stalled(w.key, message)
	if err := d.engine.ReportQueued(ctx, w.key, message); err != nil && ctx.Err() == nil {
		d.options.Logger.Warn("a request is not told what it waits for", "workspace", w.key, "error", err)
	}
}
