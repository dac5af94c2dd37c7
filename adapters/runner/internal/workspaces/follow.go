package workspaces

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// asking says which plans are put to the person at the terminal, if there is one.
type asking int

const (
	askNever    asking = iota
	askRequired        // those that would otherwise wait for approval
	askAlways
)

// work is what running some Workspaces came to.
type work struct {
	report workspace.Report
	err    error
	took   time.Duration
	// hypothetical tells that nothing was stored, so that no later command can refer to it.
	hypothetical bool
}

// follow calls run with a Caller that shows progress and asks questions.
func (a *commands) follow(ask asking, run func(workspace.Caller) (workspace.Report, error)) work {
	display := progress.Start(a.Err, a.Name)
	a.Display.Store(display)
	defer a.Display.Store(nil)
	defer display.Close()

	caller := a.Caller()
	caller.Observe = display.Observe
	if a.Prompt != nil && ask != askNever {
		r := &reviewer{app: a.App, display: display, ask: ask, turn: make(chan struct{}, 1)}
		caller.Confirm = r.confirm
	}
	start := time.Now()
	report, err := run(caller)
	return work{report: report, err: err, took: time.Since(start)}
}

// reviewer puts plans to a person, one at a time.
type reviewer struct {
	app     *session.App
	display *progress.Display

	turn chan struct{} // whoever has filled it may ask, and use the fields below
	ask  asking
	gone bool // the input has ended
}

func (r *reviewer) confirm(ctx context.Context, review workspace.Review) (bool, error) {
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case r.gone:
		return false, nil
	case r.ask == askRequired && review.Required == "":
		return true, nil
	}

	resume := r.display.Pause()
	defer resume()
	screen, name := r.app.Prompt.Screen, r.app.Name(review.Key)
	screen.Print(heading(screen, terminal.Bold, name+": plan "+review.Plan.ID) + screen.Diff(review.Diff) + "\n")
	for _, warning := range *cmp.Or(review.Warnings, new([]string)) {
		screen.Print(screen.Paint(terminal.Yellow, "warning:") + " " + words.Line(warning) + "\n")
	}
	if review.Guards != nil {
		printGuards(screen, *review.Guards)
	}
	question, choices := "Apply this plan to "+name+"?", []string{"yes", "no", "all"}
	if review.Required != "" {
		screen.Print(screen.Paint(terminal.Yellow, "It needs approval: "+review.Required) + "\n")
		question, choices = "Approve this plan for "+name+"?", choices[:2]
	}
	answer, err := r.app.Prompt.Ask(ctx, question, choices...)
	screen.Print("\n")
	if errors.Is(err, io.EOF) {
		r.gone, err = true, nil
	}
	if answer == "all" {
		r.ask = askRequired
	}
	return answer == "yes" || answer == "all", err
}
