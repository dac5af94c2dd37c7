package running

import (
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/planid"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// planner prepares and makes the plans of one assessed Workspace. A run and a dry run each have one.
type planner struct {
	*deciding.Assessment
	db       *records.DB
	assessor *deciding.Assessor
	runner   *Runner
	site     driver.Site

	// job is set before the first plan, and planning is called between each start and its plan.
	job      driver.Job
	planning func()
	// hints go with the warnings that the result gets.
	hints []manifest.Hint
	heard tofuWarnings
	// madeSensitive tells of each output that is sensitive only because it holds a secret input.
	madeSensitive []string
	// retries counts those that spec.retry has caused.
	retries  int
	identity identity
}

func (p *planner) hint(action manifest.HintAction, argument string) {
	p.hints = append(p.hints, manifest.Hint{Action: action, Argument: argument})
}

func (rn *Runner) newPlanner(v *deciding.Assessor, a *deciding.Assessment, site driver.Site) *planner {
	return &planner{Assessment: a, db: rn.DB, assessor: v, runner: rn, site: site}
}

// makePlan has OpenTofu plan, and notes the plan in the ledger. If it returns nil, the run has failed.
func (r *run) makePlan(ctx context.Context) *cli.Plan {
	options, authors := r.PlanOptions(), r.Authors()
	r.planning = func() {
		r.enter(model.PhasePlanning)
		r.NoteEdits(false)
	}
	if plan := r.planByReplay(ctx); plan != nil {
		return plan
	}
	r.Ledger.Replay.Recorded = false // whatever this plan finds, or if it fails
	made := r.planInLayout(ctx, r.wantedLayout(*r.Ledger.Layout))
	r.session, r.layout = made.session, made.layout
	if made.err != nil {
		r.result.Warnings = append(r.result.Warnings, r.missingFileWarnings(made.err)...)
		r.fail(ctx, made.reason, made.err)
		return nil
	}
	if r.Spec.Layout == "" { // one that the manifest asks for counts once it is applied
		r.Ledger.Layout = &made.layout
	}
	plan := made.plan
	r.result.Warnings = append(r.result.Warnings, r.planWarnings(made)...)
	r.heard.noteIn(r.Ledger)
	r.record(plan)
	r.changes = plan.Changes(r.session.Mask)
	r.parts[records.PartDiff] = []byte(r.diff(r.session, plan))
	r.parts[records.PartChanges], _ = json.Marshal(append([]cli.Change{}, r.changes...)) // its values are JSON already
	r.Ledger.Plan = &records.Plan{
		PlanStatus: planStatus(plan, r.db.Now()), Options: options, Authors: authors, Destructive: plan.Destructive(), Open: plan.HasChanges(),
		Caution: r.caution(r.session, plan),
	}
	r.result.Plan = &r.Ledger.Plan.PlanStatus
	r.Ledger.DriftError = ""
	// If the plan finds all that an uncertain apply was to do in the state, nothing is missing from it.
	if open := r.Ledger.Uncertain; open != nil && !plan.HasChanges() && open.Inputs.SameApartFromState(r.Digests) && len(options.Targets) == 0 {
		r.Ledger.Uncertain = nil
	}
	return plan
}

func planStatus(plan *cli.Plan, now time.Time) manifest.PlanStatus {
	s := plan.Summary()
	return manifest.PlanStatus{Time: now, Add: s.Add, Change: s.Change, Destroy: s.Destroy, Import: s.Import, Move: s.Move, Forget: s.Forget, Outputs: s.Outputs}
}

func (p *planner) cliOptions() cli.PlanOptions {
	o := p.PlanOptions()
	return cli.PlanOptions{Destroy: p.Desired.Deleting != nil, Targets: o.Targets, Replace: o.Replace}
}

// propose readies a plan with changes for the gate.
func (p *planner) propose(plan *cli.Plan, session driver.Session) *proposal {
	covered, _ := planid.VolatileOf(p.Spec.Volatile).Cover(plan)
	id := planid.New(p.db.Store, covered, p.planInputs(session.Dependencies()))
	id.Applies = p.Ledger.Applies
	return &proposal{Candidate: planid.Candidate{Covered: covered, Fingerprint: id}, plan: plan}
}

// planInputs returns all that a plan was made from, but for the values of credentials. The order is
// part of every stored plan's ID, so a new input may only be one that earlier releases could not have.
func (p *planner) planInputs(dependencies map[string]string) []planid.Input {
	inputs := []planid.Input{
		planid.Text("the workspace", p.Key.String(), strconv.FormatBool(p.Desired.Deleting != nil)),
		planid.Text(planid.LineageInput, p.Lineage()),
		planid.Text("the module", p.Module.Digest),
	}
	if len(p.Spec.Volatile) > 0 {
		inputs = append(inputs, planid.Text("spec.volatile", planid.VolatileOf(p.Spec.Volatile)...))
	}
	for _, name := range sets.SortedKeys(p.Inputs.Generate) {
		inputs = append(inputs, planid.Text("the generated "+name, p.Inputs.Generate[name]))
	}
	if hooks, _ := json.Marshal(p.Inputs.Hooks); string(hooks) != "{}" { // they are only text
		inputs = append(inputs, planid.Text("spec.hooks", string(hooks)))
	}
	for _, name := range sets.SortedKeys(dependencies) {
		inputs = append(inputs, planid.Text(name, dependencies[name]))
	}
	for _, provider := range p.Inputs.Providers {
		inputs = append(inputs, planid.Text("provider "+provider.Name, provider.Identity))
	}
	for _, name := range p.Inputs.Vars.Names() {
		inputs = append(inputs, planid.Value("var."+name, p.Inputs.Vars[name].Value))
	}
	for _, producer := range sets.SortedKeys(p.Inputs.Reads) {
		inputs = append(inputs, planid.Value("the outputs of "+producer, p.Inputs.Reads[producer]))
	}
	return inputs
}

// diff renders a plan for people.
func (p *planner) diff(session driver.Session, plan *cli.Plan) string {
	var text strings.Builder
	for _, change := range p.providerChanges(session) {
		text.WriteString("  # " + change + "\n\n")
	}
	if warning := p.pathWarning(session, plan); warning != "" {
		text.WriteString("  # " + warning + "\n\n")
	}
	for _, c := range plan.Resources {
		if c.UndoesDrift {
			text.WriteString("  # (" + words.Line(session.Mask(c.Address)) + " was changed outside OpenTofu, and this plan undoes that drift)\n\n")
		}
	}
	_, uncovered := planid.VolatileOf(p.Spec.Volatile).Cover(plan)
	for _, path := range uncovered {
		text.WriteString("  # " + session.Mask(path) + " is volatile: an approval does not cover its value\n\n")
	}
	return text.String() + plan.Diff(session.Mask)
}
