package workspace

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// ErrCursorExpired reports a cursor whose next transition is no longer kept. They are kept for a week.
var ErrCursorExpired = errors.New("the cursor has expired")

// Cursor returns the cursor from which [Engine.Watch] yields only what happens from now on.
func (e *Engine) Cursor(ctx context.Context) (string, error) {
	head, err := e.journal.Head(ctx)
	return cursorAt(head+1, 0), err
}

// cursorAt names a batch of the journal, and how many of its entries are behind the reader.
func cursorAt(batch int64, seen int) string { return fmt.Sprintf("%d.%d", batch, seen) }

// Watch yields the transitions that follow a cursor, made by any process, each once and in the same
// order for every reader. With no cursor it starts at the oldest that is kept. It waits for more
// until the loop is left or it has yielded an error, as it does when ctx ends. To go on after that,
// watch again from the last transition's Cursor.
//
// It yields those of every namespace, so the caller decides who may see which.
func (e *Engine) Watch(ctx context.Context, cursor string) iter.Seq2[Transition, error] {
	return func(yield func(Transition, error) bool) {
		if err := e.watch(ctx, cursor, func(t Transition) bool { return yield(t, nil) }); err != nil {
			yield(Transition{}, err)
		}
	}
}

func (e *Engine) watch(ctx context.Context, cursor string, yield func(Transition) bool) (err error) {
	var number int64
	var seen int
	if cursor == "" {
		number, err = e.journal.Oldest(ctx)
	} else if _, bad := fmt.Sscanf(cursor, "%d.%d", &number, &seen); bad != nil || number < 1 || seen < 0 || cursor != cursorAt(number, seen) {
		err = fmt.Errorf("%.40q is not a cursor", cursor)
	}
	for ; err == nil; number, seen = number+1, 0 {
		var entries journalEntries
		if entries, err = e.awaitBatch(ctx, number); err != nil {
			break
		}
		for i := seen; i < len(entries); i++ {
			t := entries[i].Value
			t.ID, t.Cursor = entries[i].ID, cursorAt(number, i+1)
			if i == len(entries)-1 {
				t.Cursor = cursorAt(number+1, 0) // which stays good when this batch is pruned
			}
			if !yield(t) {
				return nil
			}
		}
	}
	return err
}

func (e *Engine) awaitBatch(ctx context.Context, number int64) (journalEntries, error) {
	batch, err := e.journal.Read(ctx, number)
	if !errors.Is(err, state.ErrNotFound) {
		return batch.Entries, err
	}
	// A batch that is missing although the head has reached it was pruned.
	head, err := e.journal.Head(ctx)
	for err == nil {
		batch, err = e.journal.Read(ctx, number)
		switch {
		case !errors.Is(err, state.ErrNotFound):
			return batch.Entries, err
		case number <= head:
			return nil, ErrCursorExpired
		}
		err = pause(ctx)
	}
	return nil, err
}

// Wait returns a Workspace once it has dealt with its present manifest and requests, and one of
// the conditions is true; by default, Ready. If it fails instead, the error has its message. Wait
// runs nothing: a scheduler must, in this process or another.
func (e *Engine) Wait(ctx context.Context, key manifest.Key, conditions ...manifest.ConditionType) (*manifest.Workspace, error) {
	if len(conditions) == 0 {
		conditions = []manifest.ConditionType{manifest.Ready}
	}
	for {
		i, record, l, err := e.readWorkspace(ctx, key)
		if err != nil {
			return nil, err
		}
		ws := *i.Workspace
		ws.Status = status(i, record, l, e.now())
		if len(i.Requests) == 0 && pendingWork(i, record, l) == "" && (ws.Status.Lock == nil || ws.Status.Is(manifest.StateLocked)) {
			if slices.ContainsFunc(conditions, ws.Status.Is) {
				return &ws, nil
			}
			if failure := l.health(e.now()).failure; failure.Reason != "" {
				return &ws, fmt.Errorf("workspace %s: %s: %s", key.Name, failure.Reason, failure.Message)
			}
		}
		if err := pause(ctx); err != nil {
			return &ws, fmt.Errorf("waiting for workspace %s, which is %s: %w", key.Name, ws.Status.Condition(manifest.Ready).Reason, err)
		}
	}
}

// A Listener hears at once of what one engine does. Its functions may be nil, and must not block.
type Listener struct {
	// Changed is as [Options.Changed].
	Changed func(Ref)
	// Happened is given each transition that the engine commits.
	Happened func(Transition)
}

// Listen adds a listener, until stop is called. [Engine.Watch] also tells what other engines do.
func (e *Engine) Listen(l Listener) (stop func()) {
	e.listeners.set.Store(&l, nil)
	return func() { e.listeners.set.Delete(&l) }
}

type listeners struct{ set sync.Map }

func (ls *listeners) changed(ref Ref) {
	for key := range ls.set.Range {
		if l := key.(*Listener); l.Changed != nil {
			l.Changed(ref)
		}
	}
}

func (ls *listeners) happened(t Transition) {
	for key := range ls.set.Range {
		if l := key.(*Listener); l.Happened != nil {
			l.Happened(t)
		}
	}
}
