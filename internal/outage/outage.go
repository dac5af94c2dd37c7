// Package outage keeps a store that is out of reach from flooding a log.
//
// A store passes the outcome of each request to its [Watch], which marks the failures. However
// often such an error is wrapped, a [Logger] knows it for one. It logs the first, keeps the rest
// for the debug level, and logs once more when the store is back.
package outage

import (
	"errors"
	"sync"
	"time"
)

// steady is how long a store that failed again soon after it was back must go without a
// failure to count as back once more. So a store that comes and goes is one outage.
const steady = time.Minute

// A Kind is a kind of request. One may fail while the others work, as writes do on a full disk.
type Kind int

// The values of [Kind].
const (
	Read Kind = iota
	Write
	// Identity is the check that the store is still there, and under a key that this process has.
	Identity
	kinds
)

// A Watch follows one store. The zero Watch is ready, and safe for concurrent use.
type Watch struct {
	mu       sync.Mutex
	failing  [kinds]bool
	failedAt time.Time // of the latest failure
	backAt   time.Time // of the end of the last outage that was logged
	logged   *report   // nil unless an outage was logged and has not ended
}

// A report is an outage that was logged.
type report struct {
	since   time.Time
	relapse bool // it began soon after another ended
	omitted int
	back    func(lasted time.Duration, omitted int)
}

// fault is a store's failure. It reads as the error that it wraps.
type fault struct {
	error
	watch *Watch
}

func (f *fault) Unwrap() error { return f.error }

// Reword returns an error with another text and no cause, which is of an outage if err is.
func Reword(err error, text string) error {
	if failure, ok := errors.AsType[*fault](err); ok {
		return &fault{errors.New(text), failure.watch}
	}
	return errors.New(text)
}

// Failed notes that a request has failed, and returns its error, marked.
func (w *Watch) Failed(kind Kind, err error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failing[kind], w.failedAt = true, time.Now()
	return &fault{err, w}
}

// Answered notes that a request got its answer.
func (w *Watch) Answered(kind Kind) {
	if ended := w.answered(kind); ended != nil {
		ended.back(time.Since(ended.since), ended.omitted)
	}
}

// answered returns the report of the outage that this answer ends, if it does.
func (w *Watch) answered(kind Kind) *report {
	w.mu.Lock()
	defer w.mu.Unlock()
	if kind == Read && w.failing[Read] {
		// Nothing worked, and now reads do. An idle process may not try a write for hours.
		w.failing[Write] = false
	}
	w.failing[kind] = false
	ended := w.logged
	if ended == nil || w.failing != [kinds]bool{} || ended.relapse && time.Since(w.failedAt) < steady {
		return nil
	}
	w.logged, w.backAt = nil, time.Now()
	return ended
}

// begin reports whether a failure is the first of its outage to be logged. If so, back is called
// when that ends.
func (w *Watch) begin(back func(lasted time.Duration, omitted int)) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.logged != nil {
		w.logged.omitted++
		return false
	}
	if w.backAt.After(w.failedAt) {
		return false // a straggler of the outage that has just ended
	}
	w.logged = &report{since: time.Now(), relapse: !w.backAt.IsZero() && time.Since(w.backAt) < steady, back: back}
	return true
}
