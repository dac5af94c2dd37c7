package workspace

// A module may have run elsewhere before. These checks keep a first run here from making its
// resources a second time, and from replacing them.

import (
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// refuseSecondState returns a blocker if a run would start with no state, though the module has one.
func (a *assessment) refuseSecondState() error {
	if a.spec.Backend == manifest.BackendReplace || a.hasState() {
		return nil
	}
	if a.module.Backend != "" {
		return blockerf(manifest.ReasonOwnBackend, "its module declares %s, and a run with no state would create everything again; "+
			"adopt its state with stateFrom, or with `tofu state pull > FILE` and `%s`, or set `backend: replace` if there is none",
			a.module.Backend, command("state push", a.key, "FILE"))
	}
	states := a.desired.LocalStates
	if len(states) == 0 {
		return nil
	}
	others := ""
	if len(states) > 1 {
		others = fmt.Sprintf(" (or name %s)", listOf(states[1:]))
	}
	return blockerf(manifest.ReasonOwnBackend, "its module's folder has a state of its own, and a run with no state would create everything again; "+
		"adopt it with the line `stateFrom: %s`%s, or set `backend: replace` if this Workspace is to have other resources", yamlText(states[0]), others)
}

// yamlText quotes a path that YAML might read as something else.
func yamlText(path string) string {
	text, err := manifest.YAML(path)
	if err != nil {
		return path
	}
	return string(text[:len(text)-1])
}

// hasForeignState reports whether the state was adopted or pushed, and no run has yet been in line with it.
func (a *assessment) hasForeignState() bool {
	if published := a.ledger.Published; !a.hasState() || published != nil && published.Lineage == a.lineage() {
		return false
	}
	return a.adopt != nil || a.ledger.Source != nil || a.record.State.Run == ""
}

// caution says why a plan needs approval whatever the rules are, if it does. A state does not say
// which of OpenTofu's workspaces it is of, so only a plan that leaves it alone shows that the name
// makes no difference.
func (a *assessment) caution(session Session, plan *cli.Plan) string {
	finder, ok := session.(interface{ WorkspaceUse() (string, error) })
	if !ok || a.desired.Deleting != nil || !a.hasForeignState() || !altersWhatExists(plan) {
		return ""
	}
	place, err := finder.WorkspaceUse()
	switch {
	case err != nil:
		return "it changes what an adopted state holds, and the module cannot be checked: " + err.Error()
	case place == "":
		return ""
	}
	return "it changes what an adopted state holds, and " + place + ` uses terraform.workspace, which is always "default" here; ` +
		"if the state is of another workspace, give the module that name in a variable instead"
}

func altersWhatExists(plan *cli.Plan) bool {
	return slices.ContainsFunc(plan.Resources, func(c cli.ResourceChange) bool { return c.Action != cli.Create && c.Action != cli.NoOp }) ||
		slices.ContainsFunc(plan.Outputs, func(c cli.OutputChange) bool { return c.Action != cli.Create })
}
