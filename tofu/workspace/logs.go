package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	// maxLog is as much of one run's output as is stored. Of the rest, only the end is.
	maxLog  = 32 << 20
	logTail = 1 << 20
	// fullChunk is the size at which a chunk is stored without waiting for its time.
	fullChunk = 1 << 20
	// lastChunk sorts after every chunk that a run writes itself.
	lastChunk = 99_999_999
)

func logChunk(key manifest.Key, runID string, n int) string {
	return under("logs", key, runID, fmt.Sprintf("%08d", n))
}

// runLog stores a run's output in numbered chunks as it comes, so that others can follow it.
// A failure to store it never fails the run.
type runLog struct {
	heldLock *heldLock
	stop     func()

	mu      sync.Mutex
	pending []byte
	total   int
	tail    bounded.Tail // of what came after maxLog
	failing bool         // the store refused the latest chunk

	flushMu sync.Mutex
	chunks  int
}

func (h *heldLock) openLog() *runLog {
	l := &runLog{heldLock: h, tail: bounded.Tail{Size: logTail}}
	l.stop = every(2*pollInterval, l.flush)
	return l
}

// Write waits for the store once a chunk is full, so that output does not pile up here.
// That holds up only the reading of OpenTofu's output, which is a file.
func (l *runLog) Write(p []byte) (int, error) {
	if full := l.add(p); full {
		l.flush()
	}
	return len(p), nil
}

func (l *runLog) add(p []byte) (full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := min(len(p), max(0, maxLog-l.total))
	l.total += room
	l.pending = append(l.pending, p[:room]...)
	l.tail.Write(p[room:]) //nolint:errcheck // it writes to memory
	return len(l.pending) >= fullChunk && !l.failing
}

func (l *runLog) flush() {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.mu.Lock()
	chunk := l.pending
	l.mu.Unlock()
	if len(chunk) == 0 {
		return
	}
	err := l.store(chunk)

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.pending = bytes.Clone(l.pending[len(chunk):])
	} else if !l.failing {
		l.heldLock.options.Logger.Warn("part of a log is not stored", "workspace", l.heldLock.key, "run", l.heldLock.id, "error", err)
	}
	l.failing = err != nil
}

func (l *runLog) store(chunk []byte) error {
	h := l.heldLock
	ctx, cancel := context.WithTimeout(context.WithoutCancel(h.leased), h.options.Lease)
	defer cancel()
	for {
		l.chunks++
		err := h.store.PutBlob(ctx, logChunk(h.key, h.id, l.chunks), bytes.NewReader(chunk))
		if !errors.Is(err, state.ErrExists) { // which an earlier try of a queued run would cause
			return err
		}
	}
}

func (l *runLog) close() {
	l.stop()
	l.mu.Lock()
	if l.tail.Dropped() {
		l.pending = fmt.Appendf(l.pending, "\n… (the log passed %d MiB; its end follows)\n", maxLog>>20)
	}
	l.pending = append(l.pending, l.tail.Bytes()...)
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
