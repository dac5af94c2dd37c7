package runner

import (
	"context"
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// step is a command that a person may want to type next.
type step struct{ command, purpose string }

// stepsAfter returns the next commands for the Workspaces that failed or wait.
func (a *app) stepsAfter(ctx context.Context, e engine, report workspace.Report) []step {
	var steps []step
	logs := 0
	for _, r := range report {
		switch {
		case r.RunID != "" && logs < 3 && (r.Reason == manifest.ReasonApplyFailed || r.Reason == manifest.ReasonPlanFailed):
			logs++
			steps = append(steps, step{a.commandLine("logs", r.Key), "read the run's output"})
		case r.Reason == manifest.ReasonDependencyNotReady:
		case r.Outcome == workspace.Waiting || r.Outcome == workspace.Drifted:
			// Advice is not worth an error, and an interrupted command still gives it.
			if ws, err := e.Get(context.WithoutCancel(ctx), r.Key); err == nil {
				steps = append(steps, a.stepsFor(ws)...)
			}
		}
	}
	return steps
}

// stepsFor returns the commands that end a Workspace's wait.
func (a *app) stepsFor(ws *manifest.Workspace) []step {
	key, status := ws.Metadata.Key(), ws.Status
	switch {
	case status.Is(manifest.StateLocked) && status.Lock != nil:
		return []step{{a.commandLine("unlock", key, status.Lock.ID), "only if its holder is gone"}}
	case status.LastPlan == nil || status.LastPlan.ID == "":
	case status.Is(manifest.AwaitingApproval):
		return []step{
			{a.commandLine("show", key), "read the plan"},
			{a.commandLine("approve", key, status.LastPlan.ID), "apply it"},
		}
	case status.Is(manifest.Drifted):
		return []step{
			{a.commandLine("show", key), "read what drifted"},
			{a.commandLine("approve", key, status.LastPlan.ID), "correct it"},
		}
	}
	return nil
}

func (a *app) printSteps(steps []step) {
	if len(steps) == 0 {
		return
	}
	width := 0
	for _, s := range steps {
		width = max(width, words.Width(words.Inert(s.command)))
	}
	a.out.Print("\nNext:\n")
	for _, s := range steps {
		padding := strings.Repeat(" ", width-words.Width(words.Inert(s.command)))
		a.out.Print("  " + a.out.Paint(terminal.Cyan, s.command) + padding + a.out.Paint(terminal.Faint, "  # "+s.purpose) + "\n")
	}
}
