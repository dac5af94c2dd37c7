package records

import (
	"context"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Continues reports whether a check that found nothing is like those of the open series.
func (l *Ledger) Continues(check model.Run) bool {
	s := l.Checks
	return s != nil && s.Trigger == check.Trigger && s.By == check.By && (s.Replayed > 0) == (check.Replayed > 0)
}

// AddCheck counts a check that found nothing in the open series, or else starts one with it. It then
// returns the series that this has ended, if any, for the history.
func (l *Ledger) AddCheck(check model.Run, joins bool) (ended *model.Run) {
	series := l.Checks
	l.Checks = &check
	if !joins {
		l.Runs++
		return series
	}
	check.ID, check.Start = series.ID, series.Start
	if check.Replayed > 0 {
		check.Replayed += series.Replayed
	} else {
		check.Repeats = series.Repeats + 1
	}
	return nil
}

// covers reports whether a run with that ID began within a series.
func covers(series *model.Run, runID string) bool {
	return isRunID(runID) && series.ID <= runID && runID[:len(RunLayout)] <= series.End.Format(RunLayout)
}

// checksLag is how long other processes' views may show the time of an earlier check.
const checksLag = 10 * time.Second

// gathered holds the notes of checks, which a scheduler's process writes together.
type gathered struct {
	mu      sync.Mutex
	notes   []note
	written time.Time // when a scheduler last took them
}

// MentionCheck is [DB.Mention] for a check that changed only the times in the ledger. Beside a
// scheduler, other processes hear of it a little later.
func (db *DB) MentionCheck(ctx context.Context, key manifest.Key) {
	g, n := &db.checks, note{Ref: WorkspaceRef(key), Minor: true}
	g.mu.Lock()
	later := time.Since(g.written) < 2*checksLag
	if later {
		g.notes = append(g.notes, n)
	}
	g.mu.Unlock()
	if later {
		db.feed.tell(n)
	} else {
		db.addNotes(ctx, n)
	}
}

// noteChecks writes the gathered notes, if it is time.
func (db *DB) noteChecks(ctx context.Context) {
	g := &db.checks
	var notes []note
	g.mu.Lock()
	if time.Since(g.written) >= checksLag {
		notes, g.notes, g.written = g.notes, nil, time.Now()
	}
	g.mu.Unlock()
	db.addNotes(ctx, notes...)
}
