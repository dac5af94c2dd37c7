package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	// maxLog is as much of one run's output as is stored. Of the rest, only the end is.
	maxLog  = 32 << 20
	logTail = 1 << 20
	// lastChunk sorts after every chunk that a run writes itself.
	lastChunk = 99_999_999
)

func logChunk(key manifest.Key, runID string, n int) string {
	return under("logs", key, runID, fmt.Sprintf("%08d", n))
}

// runLog stores a run's output in numbered chunks as it comes, so that others can follow it.
// A failure to store it never fails the run.
type runLog struct {
	hold *hold
	stop func()

	mu      sync.Mutex
	pending []byte
	total   int
	tail    []byte // what came after maxLog
	chunks  int
}

func (h *hold) openLog() *runLog {
	l := &runLog{hold: h}
	l.stop = every(2*pollInterval, l.flush)
	return l
}

func (l *runLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total += len(p); l.total <= maxLog {
		l.pending = append(l.pending, p...)
	} else if l.tail = append(l.tail, p...); len(l.tail) > 2*logTail {
		l.tail = slices.Clone(l.tail[len(l.tail)-logTail:])
	}
	return len(p), nil
}

func (l *runLog) flush() {
	l.mu.Lock()
	chunk := l.pending
	l.mu.Unlock()
	if len(chunk) == 0 {
		return
	}
	h := l.hold
	ctx, cancel := context.WithTimeout(context.WithoutCancel(h.leased), h.options.Lease)
	defer cancel()
	var err error
	for taken := true; taken; taken = errors.Is(err, state.ErrExists) { // by an earlier try of a queued run
		l.chunks++
		err = h.store.PutBlob(ctx, logChunk(h.key, h.id, l.chunks), bytes.NewReader(chunk))
	}
	if err != nil {
		h.options.Logger.Warn("part of a log is not stored", "workspace", h.key, "run", h.id, "error", err)
		return
	}
	l.mu.Lock()
	l.pending = l.pending[len(chunk):]
	l.mu.Unlock()
}

func (l *runLog) close() {
	l.stop()
	l.mu.Lock()
	if l.tail != nil {
		l.pending = fmt.Appendf(l.pending, "\n… (the log passed %d MiB; its end follows)\n%s", maxLog>>20, l.tail)
	}
	l.mu.Unlock()
	l.flush()
}

// Log writes a run's output to w, with secrets masked. An empty runID means the latest run.
// With follow, it goes on until that run has ended.
func (e *Engine) Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error {
	if runID == "" {
		runs, err := e.Runs(ctx, key, 1)
		if err != nil {
			return err
		}
		if len(runs) == 0 {
			return notFound("workspace %s has not run yet", key.Name)
		}
		runID = runs[0].ID
	}
	for after := ""; ; {
		// Ask first: once a run has ended, all its chunks are there.
		run, err := e.Run(ctx, key, runID)
		if err != nil {
			return err
		}
		chunks, err := e.store.Blobs(ctx, under("logs", key, runID, ""), after, 0)
		if err != nil {
			return err
		}
		for _, chunk := range chunks {
			if err := copyBlob(ctx, e.store, w, chunk.Name); err != nil {
				return err
			}
			after = chunk.Name
		}
		if !follow || run.Outcome != Running && run.Outcome != Queued {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
