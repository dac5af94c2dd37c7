package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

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
	stop chan struct{}
	done chan struct{}

	mu      sync.Mutex
	pending []byte
	total   int
	tail    []byte // what came after maxLog
	chunks  int
}

func (h *hold) openLog() *runLog {
	l := &runLog{hold: h, stop: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(l.done)
		ticker := time.NewTicker(2 * pollInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				l.flush()
			case <-l.stop:
				return
			}
		}
	}()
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
	l.chunks++
	if err := h.store.PutBlob(ctx, logChunk(h.key, h.id, l.chunks), bytes.NewReader(chunk)); err != nil {
		h.options.Logger.Warn("part of a log is not stored", "workspace", h.key, "run", h.id, "error", err)
		return
	}
	l.mu.Lock()
	l.pending = l.pending[len(chunk):]
	l.mu.Unlock()
}

func (l *runLog) close() {
	close(l.stop)
	<-l.done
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
	runID, err := e.findRun(ctx, key, runID)
	if err != nil {
		return err
	}
	for after := ""; ; {
		// Ask first: once a run has ended, all its chunks are there.
		current, err := e.running(ctx, key)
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
		if !follow || current == nil || current.ID != runID {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (e *Engine) findRun(ctx context.Context, key manifest.Key, runID string) (string, error) {
	current, err := e.running(ctx, key)
	if err != nil {
		return "", err
	}
	if current != nil && (runID == "" || runID == current.ID) {
		return current.ID, nil
	}
	blobs, err := e.runBlobs(ctx, key)
	if err != nil {
		return "", err
	}
	for _, blob := range blobs {
		if runID == "" || runID == runIDOf(blob) {
			return runIDOf(blob), nil
		}
	}
	if _, _, _, err := e.readWorkspace(ctx, key); err != nil && (len(blobs) == 0 || !errors.Is(err, ErrNotFound)) {
		return "", err
	}
	if len(blobs) == 0 {
		return "", notFound("workspace %s has not run yet", key.Name)
	}
	return "", notFound("workspace %s has no run %q; `%s` lists them", key.Name, strings.TrimSpace(runID), command("runs", key))
}

func copyBlob(ctx context.Context, store *state.Store, w io.Writer, name string) error {
	r, err := store.OpenBlob(ctx, name)
	if err != nil {
		return err
	}
	defer r.Close()
	_, err = io.Copy(w, r)
	return err
}
