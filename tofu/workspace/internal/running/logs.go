package running

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

const (
	// maxLog is as much of one run's output as is stored. Of the rest, only the end is.
	maxLog  = 32 << 20
	logTail = 1 << 20
	// fullChunk is the size at which a chunk is stored without waiting for its time.
	fullChunk = 1 << 20
)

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
	l.stop = async.Every(2*async.PollInterval, l.flush)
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
		l.heldLock.db.Logger.Warn("part of a log is not stored", "workspace", l.heldLock.key, "run", l.heldLock.id, "error", err)
	}
	l.failing = err != nil
}

func (l *runLog) store(chunk []byte) error {
	h := l.heldLock
	ctx, cancel := context.WithTimeout(context.WithoutCancel(h.leased), h.db.Lease)
	defer cancel()
	for {
		l.chunks++
		err := h.db.Store.PutBlob(ctx, records.LogChunk(h.key, h.id, l.chunks), bytes.NewReader(chunk))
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
