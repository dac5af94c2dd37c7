package run

import (
	"time"
)

// keepTime is how long a plan's providers wait for its apply. A person takes longer, and
// many runs may wait for one.
const keepTime = 5 * time.Second

// kept is the providers of a plan, between two commands.
type kept struct {
	session *brokered
	timer   *time.Timer
	ended   chan struct{}
}

func (r *Run) keep(s *brokered) {
	k := &kept{session: s, ended: make(chan struct{})}
	k.timer = time.AfterFunc(keepTime, func() {
		defer close(k.ended)
		_ = s.Close() // a crash after its command has succeeded harms nothing
	})
	r.kept = k
}

// takeKept returns them if they are wanted, and otherwise ends them.
func (r *Run) takeKept(wanted bool) *brokered {
	k := r.kept
	if k == nil {
		return nil
	}
	r.kept = nil
	switch {
	case !k.timer.Stop():
		<-k.ended
	case wanted:
		return k.session
	default:
		_ = k.session.Close() // likewise
	}
	return nil
}
