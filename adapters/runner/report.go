package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// conclude shows what some work came to, and returns the command's error or exit status.
func (a *app) conclude(ctx context.Context, e engine, w work, detailed bool) error {
	if len(w.report) == 0 {
		if w.err == nil {
			a.out.Say("No Workspace to run.")
		}
		return w.err
	}
	a.printResults(w.report)
	a.printMessages(w.report)
	a.out.Print("\n" + a.totals(w) + "\n")
	if !w.hypothetical {
		a.printSteps(a.stepsAfter(ctx, e, w.report))
	}
	switch {
	case w.err != nil:
		return w.err
	case w.report.Failed():
		return exitFailed
	case w.report.Waiting():
		return exitWaiting
	case detailed && w.report.Pending():
		return exitChanges
	}
	return nil
}

// printResults writes a line for each Workspace. A terminal is spared a long list of the unchanged.
func (a *app) printResults(report workspace.Report) {
	var rows [][]terminal.Cell
	for _, r := range report {
		if r.Outcome == workspace.Unchanged && a.out.Terminal && len(report) > 20 {
			continue
		}
		_, style := progress.Look(r.Outcome)
		row := terminal.Row(a.name(r.Key), progress.Verb(r.Outcome), progress.Changes(r.Plan), "", "")
		row[1].Style = style
		if r.Duration > 0 && r.RunID != "" {
			row[3].Text = progress.Elapsed(r.Duration)
		}
		if !succeeded(r) {
			row[4].Text = string(r.Reason)
		}
		if r.Outcome == workspace.Blocked {
			row[4].Text += ": " + progress.Headline(r.Message)
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		a.out.Table([]string{"WORKSPACE", "RESULT", "CHANGES", "TIME", "REASON"}, rows)
	}
}

func succeeded(r workspace.Result) bool {
	return slices.Contains([]workspace.Outcome{workspace.Applied, workspace.NoChanges, workspace.Unchanged, workspace.Deleted, workspace.Planned}, r.Outcome)
}

// printMessages writes in full what a table has no room for. Warnings and failures go to
// standard error. Workspaces with the same message share it.
func (a *app) printMessages(report workspace.Report) {
	type message struct {
		screen     *terminal.Screen
		style      terminal.Style
		verb, text string
	}
	var messages []message
	names := map[message][]string{}
	add := func(m message, key manifest.Key) {
		if m.text == "" {
			return
		}
		if names[m] == nil {
			messages = append(messages, m)
		}
		names[m] = append(names[m], a.name(key))
	}
	for _, r := range report {
		for _, warning := range r.Warnings {
			add(message{a.err, terminal.Yellow, "warning", warning}, r.Key)
		}
		_, style := progress.Look(r.Outcome)
		switch r.Outcome {
		case workspace.Failed, workspace.Interrupted:
			add(message{a.err, style, progress.Verb(r.Outcome), r.Message}, r.Key)
		case workspace.Waiting, workspace.Deleted, workspace.Suspended, workspace.Drifted:
			add(message{a.out, style, progress.Verb(r.Outcome), r.Message}, r.Key)
		}
	}
	for _, m := range messages {
		text, separator := strings.Trim(m.text, "\n"), " "
		if strings.Contains(text, "\n") {
			separator = "\n"
		}
		m.screen.Print("\n" + m.screen.Paint(terminal.Bold, several(names[m])) + " " + m.screen.Paint(m.style, m.verb+":") + separator + terminal.Inert(text) + "\n")
	}
}

// several names a few, and counts the rest.
func several(names []string) string {
	const few = 5
	if len(names) <= few+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// totals returns a line such as "3 applied, 1 failed, 26 unchanged in 12s".
func (a *app) totals(w work) string {
	counts := map[workspace.Outcome]int{}
	order := []workspace.Outcome{
		workspace.Applied, workspace.Deleted, workspace.Planned, workspace.Drifted, workspace.Failed, workspace.Interrupted,
		workspace.Blocked, workspace.Waiting, workspace.Suspended, workspace.NoChanges, workspace.Unchanged,
	}
	for _, r := range w.report {
		counts[r.Outcome]++
		if !slices.Contains(order, r.Outcome) {
			order = append(order, r.Outcome)
		}
	}
	var parts []string
	for _, outcome := range order {
		if n := counts[outcome]; n > 0 {
			_, style := progress.Look(outcome)
			parts = append(parts, a.out.Paint(style, fmt.Sprintf("%d %s", n, progress.Verb(outcome))))
		}
	}
	return strings.Join(parts, ", ") + " in " + progress.Elapsed(w.took)
}
