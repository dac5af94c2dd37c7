package workspaces

import (
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/review"
)

// describe shows one Workspace in full.
func (a *commands) describe(ws *manifest.Workspace) {
	line := func(title string, style terminal.Style, text string) {
		if text != "" {
			a.Out.Print(a.Out.Paint(terminal.Faint, fmt.Sprintf("%-12s", title)) + a.Out.Paint(style, words.Line(text)) + "\n")
		}
	}
	s := ws.Status
	word, _ := standing(s)
	line("Workspace", terminal.Bold, a.Name(ws.Metadata.Key()))
	line("Status", word.Style, word.Text)
	line("Labels", terminal.Plain, labelText(ws.Metadata.Labels))
	line("Module", terminal.Plain, ws.Spec.Module.Source+" "+s.Module.Revision)
	line("Digest", terminal.Plain, s.Module.Digest)
	if p := s.LastPlan; p != nil && p.ID == "" {
		line("Last plan", terminal.Plain, "no changes, "+session.Ago(p.Time))
	} else if p != nil {
		line("Last plan", terminal.Plain, fmt.Sprintf("%s (%s), %s", p.ID, review.Changes(p), session.Ago(p.Time)))
	}
	if d := s.LastApproval; d != nil {
		line("Decided", terminal.Plain, fmt.Sprintf("plan %s by %s, %s", d.Plan, d.By, session.Ago(d.Time)))
	}
	if last := s.LastApply; last != nil {
		line("Last apply", terminal.Plain, string(last.Result)+", "+session.Ago(last.Time))
	}
	if s.ConsecutiveFailures > 0 {
		line("Failures", terminal.Red, fmt.Sprintf("%d in a row", s.ConsecutiveFailures))
	}
	if !s.NextRunAt.IsZero() {
		line("Next run", terminal.Plain, "due "+session.Ago(s.NextRunAt))
	}
	line("No replay", terminal.Plain, words.Line(s.NotReplayed))
	line("Waiting", terminal.Cyan, s.Queued)
	if l := s.Lock; l != nil {
		line("Lock", terminal.Yellow, fmt.Sprintf("%s, taken by %s %s", l.ID, l.Who, session.Ago(l.Since)))
	}
	if d := s.Suspended; d != nil {
		line("Suspended", terminal.Yellow, fmt.Sprintf("by %s, %s %s", d.By, session.Ago(d.Time), d.Reason))
	}
	if d := s.Deleting; d != nil {
		line("Deleting", terminal.Yellow, fmt.Sprintf("asked by %s, %s", d.By, session.Ago(d.Time)))
	}
	key := ws.Metadata.Key()
	var steps []session.Step
	said := map[string]bool{"": true}
	for _, c := range s.Conditions {
		// Ready speaks up when it does not hold, the others when they do.
		if (c.Status == manifest.ConditionTrue) == (c.Type == manifest.Ready) || said[c.Message] {
			continue
		}
		said[c.Message] = true
		a.Out.Print("\n" + a.Out.Paint(terminal.Bold, string(c.Reason)) + "\n")
		a.Out.Say("%s", strings.Trim(withStrangers(c.Message, key, c.Details), "\n"))
		steps = append(steps, a.StepsFor(key, c.Details)...)
	}
	for _, warning := range s.Warnings {
		if !strings.Contains(s.Condition(manifest.ChecksFailed).Message, warning) {
			a.Out.Print("\n" + a.Out.Paint(terminal.Yellow, "warning:") + " " + words.Line(warning) + "\n")
		}
	}
	session.PrintSteps(a.Out, steps)
}
