// Package progress shows what Workspaces are doing: redrawn in place on a terminal,
// and as plain lines anywhere else.
package progress

import (
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Display follows the events of one command. It is safe for concurrent use.
type Display struct {
	screen *terminal.Screen
	name   func(manifest.Key) string
	start  time.Time

	mu       sync.Mutex
	rows     map[manifest.Key]*row
	active   []*row          // in the order in which they started
	finished []*row          // those that did something, in the order in which they ended
	queued   *row            // the last to say what it is queued behind, until that may have changed
	done     int             // counts the unchanged too
	pending  strings.Builder // lines that are to stay, and are not yet written
	drawn    []int           // the width of each line that the next frame replaces
	paused   bool
	skipping bool // progress, until the pause ends
	closed   bool
	ticker   *time.Timer
}

// row is what is known of one Workspace.
type row struct {
	name     string
	phase    workspace.Phase
	activity string
	since    time.Time
	result   *workspace.Result
}

const frameInterval = 100 * time.Millisecond

// Start begins a display that calls each Workspace what name returns. Close it.
func Start(screen *terminal.Screen, name func(manifest.Key) string) *Display {
	d := &Display{screen: screen, name: name, start: time.Now(), rows: map[manifest.Key]*row{}}
	if screen.Redraws {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.ticker = time.AfterFunc(frameInterval, d.tick)
	}
	return d
}

func (d *Display) tick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed {
		d.flush()
		d.ticker.Reset(frameInterval)
	}
}

// Observe takes in an event.
func (d *Display) Observe(e workspace.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	r := d.rows[e.Key]
	if r == nil {
		r = &row{name: words.Line(d.name(e.Key)), phase: workspace.PhaseQueued}
		d.rows[e.Key] = r
	}
	moved := r.phase != e.Phase
	if moved {
		d.move(r, e)
	}
	if e.Message != "" || e.Resource != "" {
		r.activity = activity(e)
	}
	if e.Phase == workspace.PhaseQueued && e.Message != "" {
		d.queued = r
	} else if moved && (r == d.queued || e.Phase == workspace.PhaseDone) {
		d.queued = nil
	}
	if !d.screen.Redraws {
		if d.hasRoomFor(e) {
			d.pending.WriteString(plainLines(r, e, moved))
		}
		d.flush()
	} else if moved && e.Result != nil && e.Result.Outcome == workspace.Failed {
		// A failure is worth knowing of while the others still run.
		columns, _ := d.screen.Size()
		line, _ := d.screen.Fit(columns-1, finishedCells(r, 0)...)
		d.pending.WriteString(line + "\n")
	}
}

// maxPending bounds the progress that waits for a pause to end.
const maxPending = 1 << 20

// hasRoomFor reports whether an event's lines are kept. The first that is not leaves a note.
func (d *Display) hasRoomFor(e workspace.Event) bool {
	if e.Resource == "" || d.pending.Len() < maxPending {
		return true
	}
	if !d.skipping {
		d.pending.WriteString("(some output is left out here; `nigari logs` has it)\n")
	}
	d.skipping = true
	return false
}

// activity says in one line what an event is about.
func activity(e workspace.Event) string {
	line := Headline(e.Message)
	if !strings.Contains(line, e.Resource) {
		line = e.Resource + " " + line
	}
	return words.Line(line)
}

// plainLines returns what an event adds to a log.
func plainLines(r *row, e workspace.Event, moved bool) string {
	var out strings.Builder
	switch {
	case e.Result != nil:
		if e.Result.Outcome != workspace.Unchanged {
			out.WriteString(r.name + ": " + review.Verb(e.Result.Outcome) + "\n")
		}
	case e.Message != "":
		for line := range strings.Lines(words.Inert(e.Message)) {
			out.WriteString(strings.TrimRight(r.name+": "+line, " \n") + "\n")
		}
	case moved && e.Phase != workspace.PhaseQueued:
		out.WriteString(r.name + ": " + words.Line(string(e.Phase)) + "\n")
	}
	return out.String()
}

// Note writes a line that stays.
func (d *Display) Note(line string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending.WriteString(line + "\n")
	d.flush()
}

// Pause clears the display and keeps it off the screen until resume is called.
func (d *Display) Pause() (resume func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clear()
	d.paused = true
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.paused, d.skipping = false, false
		d.flush()
	}
}

// Close clears the display for good.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	if d.ticker != nil {
		d.ticker.Stop()
	}
	d.clear()
}

// clear leaves only the lines that are to stay.
func (d *Display) clear() {
	d.screen.Print(d.erase() + d.pending.String())
	d.pending.Reset()
}

// flush writes the pending lines and a new frame at once, so that nothing flickers.
func (d *Display) flush() {
	if d.paused {
		return
	}
	text := d.erase() + d.pending.String()
	d.pending.Reset()
	if d.screen.Redraws && !d.closed {
		text += d.frame()
	}
	if text != "" {
		d.screen.Print(text)
	}
}
