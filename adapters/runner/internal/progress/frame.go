package progress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// recent is how many finished Workspaces a frame shows, if there is room.
const recent = 8

// move takes a row to the event's phase.
func (d *Display) move(r *row, e workspace.Event) {
	same := func(other *row) bool { return other == r }
	if r.phase == workspace.PhaseDone {
		d.done--
		d.finished = slices.DeleteFunc(d.finished, same)
	}
	r.phase, r.activity, r.result = e.Phase, "", e.Result
	switch e.Phase {
	case workspace.PhaseQueued:
		d.active = slices.DeleteFunc(d.active, same)
	case workspace.PhaseDone:
		d.active = slices.DeleteFunc(d.active, same)
		d.done++
		if r.result != nil && r.result.Outcome != workspace.Unchanged && r.result.Outcome != workspace.Failed {
			d.finished = append(last(d.finished, recent-1), r)
		}
	default:
		if !slices.Contains(d.active, r) {
			r.since = time.Now()
			d.active = append(d.active, r)
		}
	}
}

func last(rows []*row, n int) []*row { return rows[len(rows)-min(len(rows), max(n, 0)):] }

// erase returns the codes that remove the last frame.
func (d *Display) erase() string {
	if len(d.drawn) == 0 {
		return ""
	}
	columns, _ := d.screen.Size()
	lines := 0
	for _, width := range d.drawn {
		lines += 1 + max(width-1, 0)/columns // a window that was narrowed has wrapped it
	}
	d.drawn = d.drawn[:0]
	// The first line goes by itself: tmux adds to its history whatever is erased from the top down.
	return fmt.Sprintf("\r\x1b[%dA\x1b[K\x1b[B\x1b[J\x1b[A", lines)
}

// frame draws what fits the window: a line that wrapped or scrolled could not be erased.
func (d *Display) frame() string {
	if len(d.rows) == 0 {
		return ""
	}
	columns, rows := d.screen.Size()
	room := max(rows-2, 0) // less the totals, and the cursor's line
	active := d.active[:min(len(d.active), room)]
	room -= len(active)
	showQueued := d.queued != nil && room > 0
	if showQueued {
		room--
	}
	finished := last(d.finished, room)
	names := 0
	for _, r := range slices.Concat(finished, active) {
		names = max(names, words.Width(r.name))
	}
	names = min(names, 48, max(columns-24, 8)) // 24 is what the phase and the time take

	var out strings.Builder
	draw := func(cells []terminal.Cell) {
		line, width := d.screen.Fit(columns-1, cells...)
		out.WriteString(line + "\n")
		d.drawn = append(d.drawn, width)
	}
	for _, r := range finished {
		draw(finishedCells(r, names))
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spin := string(spinner[int(time.Since(d.start)/frameInterval)%len(spinner)])
	for _, r := range active {
		draw([]terminal.Cell{
			{Text: spin + " ", Style: terminal.Cyan},
			{Text: padded(r.name, names), Style: terminal.Bold},
			{Text: fmt.Sprintf("%-11s", words.Line(string(r.phase))), Style: terminal.Cyan},
			{Text: fmt.Sprintf("%6s  ", Elapsed(time.Since(r.since)))},
			{Text: r.activity, Style: terminal.Faint},
		})
	}
	if showQueued {
		draw([]terminal.Cell{{Text: "  " + d.queued.name + ": " + d.queued.activity, Style: terminal.Faint}})
	}
	draw(d.totals(columns))
	return out.String()
}

// padded fits a name to a column, and follows it with a gap. A width of 0 keeps it whole.
func padded(name string, width int) string {
	if width > 0 {
		name = words.Clip(name, width)
	}
	return name + strings.Repeat(" ", max(width-words.Width(name), 0)+2)
}

func finishedCells(r *row, names int) []terminal.Cell {
	mark, style := Look(r.result.Outcome)
	took, detail := "", review.Changes(r.result.Plan)
	if r.result.Duration > 0 {
		took = Elapsed(r.result.Duration)
	}
	if (workspace.Report{*r.result}).Failed() || detail == "" {
		detail = Headline(r.result.Message)
	}
	return []terminal.Cell{
		{Text: mark + " ", Style: style},
		{Text: padded(r.name, names)},
		{Text: fmt.Sprintf("%-11s", words.Line(review.Verb(r.result.Outcome))), Style: style},
		{Text: fmt.Sprintf("%6s  ", took), Style: terminal.Faint},
		{Text: words.Line(detail), Style: terminal.Faint},
	}
}

func (d *Display) totals(columns int) []terminal.Cell {
	text := fmt.Sprintf("%d/%d done · %d running · %s", d.done, len(d.rows), len(d.active), Elapsed(time.Since(d.start)))
	const bar = 20
	if columns < 3*bar {
		return []terminal.Cell{{Text: text}}
	}
	full := bar * d.done / len(d.rows)
	return []terminal.Cell{
		{Text: strings.Repeat("━", full), Style: terminal.Green},
		{Text: strings.Repeat("─", bar-full), Style: terminal.Faint},
		{Text: " " + text},
	}
}
