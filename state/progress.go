package state

import (
	"context"
	"sync"
)

// Progress says how far [Copy] or [Store.Rekey] has come, in records and blobs.
type Progress struct {
	Done, Total int
	Name        string // of the one just done
}

// A tally counts finished work and reports it, one call at a time.
type tally struct {
	mu sync.Mutex
	Progress
	report func(Progress)
}

// each does the work on all names, several at once.
func (t *tally) each(ctx context.Context, names []string, do func(ctx context.Context, name string) error) error {
	return each(ctx, len(names), func(ctx context.Context, i int) error {
		if err := do(ctx, names[i]); err != nil || t.report == nil {
			return err
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.Done++
		t.Total, t.Name = max(t.Total, t.Done), names[i]
		t.report(t.Progress)
		return nil
	})
}
