package review

import (
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Verb returns an outcome as it reads in a sentence.
func Verb(o workspace.Outcome) string {
	if o == workspace.NoChanges {
		return "up to date"
	}
	return strings.ToLower(string(o))
}

// VerbOf is [Verb] for a result. It also tells a Workspace that is known to have drifted, and one
// that could not be planned.
func VerbOf(r workspace.Result) string {
	switch {
	case knownDrift(r):
		return "known to have drifted"
	case r.Outcome == workspace.Planned && r.Provisional && r.Plan == nil:
		return "not planned"
	}
	return Verb(r.Outcome)
}

func knownDrift(r workspace.Result) bool {
	return r.Outcome == workspace.Unchanged && r.Reason == manifest.ReasonDriftDetected
}

// Changes counts a plan's changes in short, as in "+2 ~1 -0". It is empty if there are none.
func Changes(p *manifest.PlanStatus) string {
	if p == nil || p.Add+p.Change+p.Destroy+p.Import+p.Move+p.Forget+p.Outputs == 0 {
		return ""
	}
	text := fmt.Sprintf("+%d ~%d -%d", p.Add, p.Change, p.Destroy)
	if p.Import > 0 {
		text += ", " + words.Count(p.Import, "import")
	}
	if p.Move > 0 {
		text += ", " + words.Count(p.Move, "move")
	}
	if p.Forget > 0 {
		text += ", " + words.Count(p.Forget, "forget")
	}
	if p.Outputs > 0 && p.Add+p.Change+p.Destroy == 0 {
		text += ", " + words.Count(p.Outputs, "output")
	}
	return text
}
