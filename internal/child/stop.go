package child

import (
	"context"
	"time"
)

const (
	// lingerTime is how long the processes that an interrupted child leaves behind may take to
	// tidy up. It is short, since a shell's background jobs ignore the interrupt altogether.
	lingerTime   = 2 * time.Second
	pollInterval = 20 * time.Millisecond
)

// action is the last thing that a stopper did to a child's group.
type action int

const (
	nothing action = iota
	interrupted
	killed
	killedOverdue
)

// A stopper interrupts and kills a child's group when its options say so.
type stopper struct {
	disturbed chan struct{} // closed at the interrupt
	finished  chan struct{} // closed by finish
	done      chan struct{}
	did       action // set before done is closed
}

func newStopper(ctx context.Context, g *guard, o Options) *stopper {
	s := &stopper{disturbed: make(chan struct{}), finished: make(chan struct{}), done: make(chan struct{})}
	interrupt, kill, grace := ctx.Done(), (<-chan struct{})(nil), o.Grace
	if o.Tether != nil {
		// Whoever a servant works for keeps the time, and then ends the context.
		interrupt, kill, grace = o.Interrupt, ctx.Done(), 0
		if isClosed(interrupt) { // it was meant for those that ran then
			interrupt = nil
		}
	}
	go func() {
		defer close(s.done)
		s.did = s.stop(g, interrupt, kill, grace)
	}()
	return s
}

func (s *stopper) stop(g *guard, interrupt, kill <-chan struct{}, grace time.Duration) action {
	did := nothing
	var overdue <-chan time.Time
	for {
		select {
		case <-interrupt:
			did, interrupt = interrupted, nil
			close(s.disturbed)
			g.interrupt()
			if grace > 0 {
				overdue = time.After(grace)
			}
		case <-kill:
			g.kill()
			return killed
		case <-overdue:
			g.kill()
			return killedOverdue
		case <-s.finished:
			return did
		}
	}
}

// await waits for an interrupted group's work to end, or to be killed.
func (s *stopper) await(ended func() bool) {
	for isClosed(s.disturbed) && !isClosed(s.done) && !ended() {
		time.Sleep(pollInterval)
	}
}

// finish returns once the stopper sends no more signals.
func (s *stopper) finish() action {
	close(s.finished)
	<-s.done
	return s.did
}

func linger(g *guard) {
	for start := time.Now(); g.populated() && time.Since(start) < lingerTime; {
		time.Sleep(pollInterval)
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
