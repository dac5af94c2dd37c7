package session

import (
	"strings"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Step is a command that a person may want to type next.
type Step struct{ Command, Purpose string }

// StepsFor words a Workspace's hints as commands, with the flags that they need here. The details may be nil.
func (a *App) StepsFor(key manifest.Key, details *manifest.Details) (steps []Step) {
	if details == nil {
		return nil
	}
	for _, hint := range details.Hints {
		if s := a.stepFor(key, hint); s.Command != "" {
			steps = append(steps, s)
		}
	}
	return steps
}

// stepFor returns the zero step for a hint of a later release's.
func (a *App) stepFor(key manifest.Key, hint manifest.Hint) Step {
	on := func(command, purpose string, more ...string) Step {
		if hint.Argument != "" {
			more = append(more, hint.Argument)
		}
		return Step{a.CommandLine(command, key, more...), purpose}
	}
	switch hint.Action {
	case manifest.HintReview:
		return on("show", "read the plan")
	case manifest.HintApprove:
		return on("approve", "apply it")
	case manifest.HintRefresh:
		return on("refresh", "plan it again")
	case manifest.HintDelete:
		return on("delete", "delete it")
	case manifest.HintUnlock:
		return on("unlock", "only if its holder is gone")
	case manifest.HintReadLog:
		return on("logs", "read the run's output")
	case manifest.HintListRuns:
		return on("runs", "list its runs")
	case manifest.HintFetchFiles:
		return on("files", "fetch what it wrote", "--out", "DIR")
	case manifest.HintListStates:
		return on("state history", "list its state's versions")
	case manifest.HintPushState:
		return on("state push", "give it a state, as from tofu state pull", "FILE")
	case manifest.HintReplaceState:
		return on("state push", "replace its state", "FILE", "--force")
	case manifest.HintRestoreState:
		return on("state restore", "make that version its state")
	case manifest.HintApply:
		return Step{"nigari apply -f PATH", "apply its manifest"}
	case manifest.HintSetPolicy:
		return Step{"nigari apply -f PATH --policy-command COMMAND", "or start the server with that flag"}
	case manifest.HintServePool:
		if hint.Argument == "" {
			return Step{"nigari worker", "start a worker"}
		}
		return Step{"nigari worker --pool " + ShellWord(hint.Argument), "or give that flag to serve or apply"}
	}
	return Step{}
}

// PrintSteps lists each step once.
func PrintSteps(s *terminal.Screen, steps []Step) {
	if len(steps) == 0 {
		return
	}
	width := 0
	for _, next := range steps {
		width = max(width, words.Width(words.Inert(next.Command)))
	}
	s.Print("\nNext:\n")
	printed := map[Step]bool{}
	for _, next := range steps {
		if !printed[next] {
			printed[next] = true
			padding := strings.Repeat(" ", width-words.Width(words.Inert(next.Command)))
			s.Print("  " + s.Paint(terminal.Cyan, next.Command) + padding + s.Paint(terminal.Faint, "  # "+next.Purpose) + "\n")
		}
	}
}
