package running

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// maxWarnings and maxWarning bound what a status keeps of OpenTofu's warnings. The log has them whole.
const (
	maxWarnings = 20
	maxWarning  = 1000
)

// tofuWarnings gathers what OpenTofu warns of while it plans and applies. The events are masked already.
type tofuWarnings struct {
	listening bool
	checks    []string
	others    []string
}

func (w *tofuWarnings) hear(e cli.Event) {
	d := e.Diagnostic
	// A run with targets says so in its own words.
	if !w.listening || d == nil || d.Severity != "warning" || d.Summary == "Resource targeting is in effect" || d.Summary == "Applied changes may be incomplete" {
		return
	}
	list, text := &w.others, d.Summary
	if name, isCheck := strings.CutPrefix(d.Context, "check "); isCheck || strings.HasPrefix(d.Summary, "Check block assertion failed") {
		list, text = &w.checks, "check "+name+" failed"
		if d.Summary == "Check block assertion known after apply" {
			return
		}
	}
	if d.File != "" {
		text += fmt.Sprintf(" (%s:%d)", d.File, d.Line)
	}
	if detail := strings.Join(strings.Fields(d.Detail), " "); detail != "" {
		text += ": " + detail
	}
	text = words.Clip(text, maxWarning)
	// OpenTofu's order differs from run to run, and other text for the same failed checks would be announced again.
	if at, known := slices.BinarySearch(*list, text); !known {
		*list = slices.Insert(*list, at, text)
		*list = (*list)[:min(len(*list), maxWarnings+1)]
	}
}

// applying forgets the plan's failed checks: an apply evaluates each again, on what it has made.
func (w *tofuWarnings) applying() { w.checks = nil }

// all returns the failed checks first.
func (w *tofuWarnings) all() []string {
	all := slices.Concat(w.checks, w.others)
	if len(all) > maxWarnings {
		all = append(all[:maxWarnings], "OpenTofu has more warnings, which the run's log has")
	}
	return all
}

// noteIn records the warnings of a plan or an apply that came to its end.
func (w *tofuWarnings) noteIn(l *records.Ledger) {
	l.Warnings, l.FailedChecks = w.all(), strings.Join(w.checks, "\n")
}

// warningsIn returns what [tofuWarnings.noteIn] recorded.
func warningsIn(l *records.Ledger) tofuWarnings {
	checks := strings.FieldsFunc(l.FailedChecks, func(c rune) bool { return c == '\n' })
	return tofuWarnings{checks: checks, others: sets.Filter(l.Warnings, func(w string) bool { return !slices.Contains(checks, w) })}
}
