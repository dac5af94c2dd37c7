// Package runlog stores a run's output in numbered chunks as it comes, so that others can follow it.
package runlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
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

// Log is the output of one run. A failure to store it never fails the run.
type Log struct {
	ctx   context.Context // never cancelled
	db    *records.DB
	key   manifest.Key
	runID string
	stop  func()

	mu      sync.Mutex
	pending []byte
	total   int
	tail    bounded.Tail // of what came after maxLog
	failing bool         // the store refused the latest chunk

	flushMu sync.Mutex
	chunks  int
}

// Open returns a log that stores nothing for a while, unless a chunk fills, so that [Log.Discard] can
// leave no trace of it. It must be closed.
func Open(ctx context.Context, db *records.DB, key manifest.Key, runID string, holdBack time.Duration) *Log {
	l := &Log{ctx: context.WithoutCancel(ctx), db: db, key: key, runID: runID, tail: bounded.Tail{Size: logTail}}
	opened := time.Now()
	l.stop = async.Every(2*async.PollInterval, func() {
		if time.Since(opened) >= holdBack {
			l.flush()
		}
	})
	return l
}

// Write waits for the store once a chunk is full, so that output does not pile up here.
// That holds up only the reading of OpenTofu's output, which is a file.
func (l *Log) Write(p []byte) (int, error) {
	if full := l.add(p); full {
		l.flush()
	}
	return len(p), nil
}

func (l *Log) add(p []byte) (full bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	room := min(len(p), max(0, maxLog-l.total))
	l.total += room
	l.pending = append(l.pending, p[:room]...)
	l.tail.Write(p[room:]) //nolint:errcheck // it writes to memory
	return len(l.pending) >= fullChunk && !l.failing
}

func (l *Log) flush() {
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
		l.db.Logger.Warn("part of a log is not stored", "workspace", l.key, "run", l.runID, "error", err)
	}
	l.failing = err != nil
}

func (l *Log) store(chunk []byte) error {
	ctx, cancel := context.WithTimeout(l.ctx, l.db.Lease)
	defer cancel()
	for {
		l.chunks++
		err := l.db.Store.PutBlob(ctx, records.LogChunk(l.key, l.runID, l.chunks), bytes.NewReader(chunk))
		if !errors.Is(err, state.ErrExists) { // which an earlier try of a queued run would cause
			return err
		}
	}
}

// Discard drops the output, and reports that it has. It keeps all of a log of which a part is stored.
func (l *Log) Discard() bool {
	l.flushMu.Lock()
	defer l.flushMu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chunks == 0 {
		l.pending = nil
	}
	return l.chunks == 0
}

// Close stores the rest.
func (l *Log) Close() {
	l.stop()
	l.mu.Lock()
	if l.tail.Dropped() {
		l.pending = fmt.Appendf(l.pending, "\n… (the log passed %d MiB; its end follows)\n", maxLog>>20)
	}
	l.pending = append(l.pending, l.tail.Bytes()...)
	l.mu.Unlock()
	l.flush()
}
