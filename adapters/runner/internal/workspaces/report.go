package workspaces

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// conclude shows what some work came to, and returns the command's error or exit status.
func (a *commands) conclude(w work, detailed bool) error {
	whole, status := w.report, w.status(detailed)
	w.report = workspacesOf(whole)
	if len(w.report) == 0 {
		a.printMessages(whole)
		printGuards(a.Out, whole.Guards())
		if w.err == nil {
			a.Out.Say("No Workspace to run.")
		}
		return status
	}
	a.printResults(w.report)
	a.printMessages(whole)
	if guards := whole.Guards(); len(guards) > 0 {
		a.Out.Print("\n")
		printGuards(a.Out, guards)
	}
	a.Out.Print("\n" + a.totals(w) + "\n")
	session.PrintSteps(a.Out, a.stepsAfter(w))
	return status
}

// stepsAfter returns the next commands for the Workspaces that failed or wait.
func (a *commands) stepsAfter(w work) (steps []session.Step) {
	const mostLogs = 3
	logs := 0
	for _, r := range w.report {
		switch {
		case w.hypothetical && (r.Reason == manifest.ReasonDriftDetected || r.Reason == manifest.ReasonAwaitingApproval):
			continue // they would be about the stored plan, and not the one that was shown
		case r.Reason == manifest.ReasonApplyFailed || r.Reason == manifest.ReasonPlanFailed:
			logs++
			if logs > mostLogs {
				continue
			}
		}
		steps = append(steps, a.StepsFor(r.Key, r.Details)...)
	}
	return steps
}

// withStrangers adds to a message the related Workspaces of other namespaces, which it may not name itself.
func withStrangers(message string, key manifest.Key, details *manifest.Details) string {
	if details == nil {
		return message
	}
	var names []string
	for _, related := range details.Related {
		if name := related.String(); related.Namespace != key.Namespace && !strings.Contains(message, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return message
	}
	return message + ". In other namespaces: " + several(names)
}

// workspacesOf returns the results that are of a Workspace.
func workspacesOf(report workspace.Report) workspace.Report {
	return slices.DeleteFunc(slices.Clone(report), func(r workspace.Result) bool { return r.Outcome == workspace.Stored })
}

func printGuards(s *terminal.Screen, changes []workspace.GuardChange) {
	for _, c := range changes {
		s.Print(s.Paint(terminal.Yellow, "guard:") + " " + words.Line(c.String()) + "\n")
	}
}

// status returns the error or the exit status that some work ends a command with.
func (w work) status(detailed bool) error {
	switch {
	case w.err != nil:
		return w.err
	case w.report.Failed():
		return session.ExitFailed
	case w.report.Waiting():
		return session.ExitWaiting
	case detailed && (w.report.Pending() || w.hypothetical && len(w.report.Guards()) > 0):
		return session.ExitChanges
	}
	return nil
}

// printResults writes a line for each Workspace. In a long list, a terminal is spared those
// that never started.
func (a *commands) printResults(report workspace.Report) {
	var rows [][]terminal.Cell
	for _, r := range report {
		idle := r.Outcome == workspace.Unchanged && r.Reason != manifest.ReasonDriftDetected || r.Outcome == workspace.Interrupted && r.RunID == ""
		if idle && a.Out.Terminal && len(report) > 20 {
			continue
		}
		_, style := progress.Look(r.Outcome)
		row := terminal.Row(a.Name(r.Key), review.VerbOf(r), review.Changes(r.Plan), "", remark(r))
		row[1].Style = style
		if r.Duration > 0 && (r.RunID != "" || r.Diff != "" || r.Outcome == workspace.NoChanges) {
			row[3].Text = progress.Elapsed(r.Duration)
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		a.Out.Table([]string{"WORKSPACE", "RESULT", "CHANGES", "TIME", "NOTE"}, rows)
	}
}

// behindParent reports whether all that there is to say of a result is said of its parent's.
func behindParent(r workspace.Result) bool {
	return r.Reason == manifest.ReasonDependencyNotReady && r.Outcome != workspace.Failed
}

// remark returns what a result's line says beyond its outcome.
func remark(r workspace.Result) string {
	switch r.Outcome {
	case workspace.Applied, workspace.Deleted, workspace.Interrupted, workspace.Suspended:
		return ""
	case workspace.Unchanged, workspace.NoChanges, workspace.Planned:
	default:
		if behindParent(r) {
			return string(r.Reason) + ": " + progress.Headline(r.Message)
		}
		return string(r.Reason)
	}
	switch {
	case r.Pruned && r.Plan != nil:
		return "will be pruned"
	case len(r.Placeholders) > 0:
		return "placeholder for " + strings.Join(r.Placeholders, ", ")
	case r.Provisional && r.Plan == nil && r.Outcome == workspace.Planned:
		return "provisional: " + progress.Headline(r.Message)
	case r.Provisional:
		return "provisional"
	case r.Reason == manifest.ReasonAwaitingApproval:
		return "will need approval"
	case r.Reason == manifest.ReasonDriftDetected:
		return "--refresh plans it again"
	case r.Reason == manifest.ReasonPending, r.Reason == "" && r.Outcome == workspace.Unchanged:
		return progress.Headline(r.Message)
	}
	return ""
}

// printMessages writes in full what a table has no room for. Warnings and failures go to
// standard error. Workspaces with the same message share it.
func (a *commands) printMessages(report workspace.Report) {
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
		who := a.Name(key)
		if key.Name == "" {
			who = "namespace " + key.Namespace
		}
		names[m] = append(names[m], who)
	}
	for _, r := range report {
		for _, warning := range r.Warnings {
			add(message{a.Err, terminal.Yellow, "warning", warning}, r.Key)
		}
		_, style := progress.Look(r.Outcome)
		r.Message = withStrangers(r.Message, r.Key, r.Details)
		switch {
		case behindParent(r):
		case (workspace.Report{r}).Failed():
			add(message{a.Err, style, review.Verb(r.Outcome), r.Message}, r.Key)
		case r.Outcome == workspace.Waiting, r.Outcome == workspace.Suspended, r.Outcome == workspace.Deleted && r.Plan == nil:
			add(message{a.Out, style, review.Verb(r.Outcome), r.Message}, r.Key)
		}
	}
	gap := "\n"
	for _, m := range messages {
		text, who := words.Inert(strings.Trim(m.text, "\n")), several(names[m])
		if strings.Contains(text, "\n") {
			m.screen.Print("\n" + heading(m.screen, m.style, who+": "+m.verb) + text + "\n")
			gap = "\n"
		} else {
			m.screen.Print(gap + m.screen.Paint(terminal.Bold, who) + " " + m.screen.Paint(m.style, m.verb+":") + " " + text + "\n")
			gap = ""
		}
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
func (a *commands) totals(w work) string {
	order := []workspace.Outcome{
		workspace.Applied, workspace.Deleted, workspace.Planned, workspace.Drifted, workspace.Failed, workspace.Interrupted,
		workspace.Blocked, workspace.Waiting, workspace.Suspended, workspace.NoChanges, workspace.Unchanged,
	}
	counts := map[string]int{}
	var firsts workspace.Report // one for each verb
	for _, r := range w.report {
		counts[review.VerbOf(r)]++
		if counts[review.VerbOf(r)] == 1 {
			firsts = append(firsts, r)
		}
	}
	slices.SortStableFunc(firsts, func(x, y workspace.Result) int {
		return slices.Index(order, x.Outcome) - slices.Index(order, y.Outcome)
	})
	var parts []string
	for _, r := range firsts {
		_, style := progress.Look(r.Outcome)
		parts = append(parts, a.Out.Paint(style, fmt.Sprintf("%d %s", counts[review.VerbOf(r)], review.VerbOf(r))))
	}
	return strings.Join(parts, ", ") + " in " + progress.Elapsed(w.took)
}
