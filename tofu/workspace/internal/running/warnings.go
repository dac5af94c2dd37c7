package running

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nigari-dev/nigari/internal/expr"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// warnings tells of what was found in the module's files, of each variable of the manifest
// that the module has no use for, and of each dependency that cannot be inferred.
func (p *planner) warnings() []string {
	if p.Desired.Deleting != nil {
		return nil
	}
	_, warnings := deciding.ReadsOf(p.Desired, p.Pin.Reads)
	warnings = append(warnings, p.Module.Warnings...)
	used := slices.Concat(p.Module.Variables, p.Inputs.Used, expr.OtherUses(p.Spec.Generate, p.Spec.Expressions))
	for _, name := range p.Inputs.Vars.Names() {
		if !slices.Contains(used, name) {
			warnings = append(warnings, fmt.Sprintf("the module declares no variable %q%s", name, nearest.Hint(name, p.Module.Variables)))
		}
	}
	if p.Orphan != 0 {
		warnings = append(warnings, "it starts with no state, though a workspace of this name was deleted with its resources left in place; "+
			fmt.Sprintf("restoring version %d of its state takes those up again", p.Orphan))
		p.hint(manifest.HintRestoreState, strconv.FormatInt(p.Orphan, 10))
	}
	if from := p.Spec.MovedFrom; from != nil && p.Ledger.Last == nil && p.Desired.MovingFrom == "" && !p.HasState() {
		warnings = append(warnings, fmt.Sprintf("movedFrom names %s, which does not exist, so it starts with no state", from.Name))
	}
	return warnings
}

// providerChanges tells of each provider whose version is not the one last used.
func (p *planner) providerChanges(session driver.Session) []string {
	var changes []string
	versions := session.Versions()
	for _, address := range sets.SortedKeys(versions) {
		if old, used := p.Ledger.Providers[address]; used && old != versions[address] {
			changes = append(changes, fmt.Sprintf("provider %s changes from %s to %s", address, old, versions[address]))
		}
	}
	return changes
}

// planWarnings tells of what a plan has shown, beside its changes.
func (p *planner) planWarnings(made planned) []string {
	warnings := slices.Concat(p.providerChanges(made.session), p.layoutWarnings(made.layout))
	if warning := p.pathWarning(made.session, made.plan); warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings
}

var missingFile = regexp.MustCompile(`(?i)no file exists at|no such file or directory|could not archive missing|unable to find remote state`)

// missingFileWarnings gives the remedy for an error about a file that a snapshot may have left out.
func (p *planner) missingFileWarnings(err error) []string {
	text := strings.Join(strings.Fields(err.Error()), " ")
	if !p.Spec.Module.IsLocal() || !missingFile.MatchString(text) {
		return nil
	}
	return []string{"if your checkout has the file that is missing, name it in module.include"}
}

// hasForeignState reports whether the state was adopted or pushed, and no run has yet been in line with it.
func (p *planner) hasForeignState() bool {
	if published := p.Ledger.Published; !p.HasState() || published != nil && published.Lineage == p.Lineage() {
		return false
	}
	return p.Adopt != nil || p.Ledger.Source != nil || p.Record.State.Run == ""
}

// caution says why a plan needs approval whatever the rules are, if it does. A state does not say
// which of OpenTofu's workspaces it is of, so only a plan that leaves it alone shows that the name
// makes no difference.
func (p *planner) caution(session driver.Session, plan *cli.Plan) string {
	finder, ok := session.(interface{ WorkspaceUse() (string, error) })
	if !ok || p.Desired.Deleting != nil || !p.hasForeignState() || !altersWhatExists(plan) {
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
