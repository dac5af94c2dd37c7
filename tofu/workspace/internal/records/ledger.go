package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Ledger is what the engine has decided and done about one Workspace. It commits through
// the same log as the state, and the status is derived from it.
type Ledger struct {
	// Generation and Spec identify the manifest that was last looked at.
	Generation int64  `json:"generation,omitempty"`
	Spec       string `json:"spec,omitempty"`
	// Blocker keeps any run from starting. When it lifts, Last holds again.
	Blocker *Blocker `json:"setback,omitempty"`
	Last    *Verdict `json:"last,omitempty"`

	Module    *Pin         `json:"module,omitempty"`
	Plan      *Plan        `json:"plan,omitempty"`
	Published *Publication `json:"published,omitempty"`
	// Parents are those that the state was last brought in line with, and those of any
	// apply that has been started since.
	Parents []manifest.Key `json:"parents,omitempty"`

	// HooksOwed tells that an apply has begun since afterApply last succeeded.
	HooksOwed bool `json:"hooksOwed,omitempty"`
	// Providers maps each provider to the version last used.
	Providers map[string]string `json:"providers,omitempty"`
	// Uses are the child modules and the binary that were last used.
	Uses []model.Use `json:"uses,omitempty"`
	// Warnings are OpenTofu's from the last run, and FailedChecks tells of those that are checks.
	Warnings     []string `json:"warnings,omitempty"`
	FailedChecks string   `json:"failedChecks,omitempty"`
	// Applied maps the manifest, and each Secret and Provider, to its last edit that is applied.
	Applied map[string]time.Time `json:"applied,omitempty"`
	// Authors are those of the change that last waited, until that is applied or taken back.
	Authors []Person `json:"authors,omitempty"`
	// Source is stateFrom's state as it was adopted.
	Source        *StateSource `json:"source,omitempty"`
	MovedFrom     string       `json:"movedFrom,omitempty"`
	ExportLineage string       `json:"exportLineage,omitempty"`

	// Layout is nil if no run of this release has recorded it.
	Layout *Layout `json:"layout,omitempty"`
	// Path is where on its machine the state was last brought in line.
	Path string `json:"path,omitempty"`
	// ToldOfFiles tells that an apply has said where the files that it writes are kept.
	ToldOfFiles bool `json:"toldOfFiles,omitempty"`

	// Held makes any plan from the same inputs wait, whatever the manifest says.
	Held *Verdict `json:"held,omitempty"`
	// Rejected is the hash of a plan that is not to be offered again.
	Rejected string `json:"rejected,omitempty"`
	// Applies counts the applies that were started, and Used maps the ID of each of the
	// latest to its number.
	Applies      int64                 `json:"applies,omitempty"`
	Used         map[string]int64      `json:"used,omitempty"`
	LastApproval *manifest.Decision    `json:"lastApproval,omitempty"`
	LastApply    *manifest.ApplyStatus `json:"lastApply,omitempty"`
	// Begun is a reviewed apply that has not succeeded. Its plan is the record's partReviewed.
	Begun *ReviewedApply `json:"begun,omitempty"`

	// Applying is written before an apply starts, and removed when its end is known.
	Applying *OpenApply `json:"applying,omitempty"`
	// Uncertain is an apply that may have changed what no state records.
	Uncertain *OpenApply `json:"uncertain,omitempty"`

	// Drift says what has drifted, DriftError why the last check could not tell, and
	// Update where the module's tag has moved.
	Drift      string `json:"drift,omitempty"`
	DriftError string `json:"driftError,omitempty"`
	Update     string `json:"update,omitempty"`

	Replay Replay `json:"replay,omitzero"`
	// Checks stands for the latest drift checks, if they were alike and found nothing.
	Checks *model.Run `json:"checks,omitempty"`

	// Runs counts the entries of the history.
	Runs int64 `json:"runs,omitempty"`
	// Duration is how long the last run took.
	Duration  time.Duration `json:"duration,omitempty"`
	CheckedAt time.Time     `json:"checkedAt,omitzero"`
	Backoff

	// Conditions are kept for the times of their transitions.
	Conditions []manifest.Condition `json:"conditions,omitempty"`
}

// Replay says whether the next drift check can be replayed. The first release drops it when it writes
// the ledger, so a recording never outlives a plan that it made.
type Replay struct {
	// Recorded tells that PartReplay is of the last plan. Refusal says why that was not recorded.
	Recorded bool   `json:"recorded,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	// Misses counts the replays in a row that failed though nothing had drifted. After too
	// many, none is tried until RetryAt.
	Misses  int       `json:"misses,omitempty"`
	RetryAt time.Time `json:"retryAt,omitzero"`
}

// Verdict is what came of running with some inputs.
type Verdict struct {
	Inputs  Digests         `json:"inputs"`
	Reason  manifest.Reason `json:"reason"`
	Message string          `json:"message,omitempty"`
	// Unreviewed marks a plan that waits because the terms of a review do not let it through.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Declined is how format 1, which has no terms, marks inputs to which a person said no. It
	// outlasts the runs that only look, and their failures.
	Declined bool `json:"declined,omitempty"`
}

// ReviewedApply says on which terms, and whose approval, an apply was started.
type ReviewedApply struct {
	Terms    string            `json:"terms"`
	Approval manifest.Decision `json:"approval"`
}

func (v *Verdict) is(reasons ...manifest.Reason) bool {
	for _, reason := range reasons {
		if v != nil && v.Reason == reason {
			return true
		}
	}
	return false
}

// Settled reports whether the inputs were applied in full. As for the other methods, v may be nil.
func (v *Verdict) Settled() bool { return v.is(manifest.ReasonApplied, manifest.ReasonNoChanges) }

// Waiting reports whether a plan waits for approval.
func (v *Verdict) Waiting() bool {
	return v.is(manifest.ReasonAwaitingApproval, manifest.ReasonPlanChangedSinceApproval)
}

// Unfinished reports whether changes are left that need only another run.
func (v *Verdict) Unfinished() bool { return v.is(manifest.ReasonPending, manifest.ReasonTargeted) }

// Failed reports whether the run went wrong.
func (v *Verdict) Failed() bool {
	return v != nil && !v.Settled() && !v.Waiting() && !v.Unfinished() && !v.is(manifest.ReasonRejected)
}

// Blocker is a reason not to start a run. As an error, it is the Workspace's fault or a
// relative's, never the store's.
type Blocker struct {
	Reason  manifest.Reason   `json:"reason"`
	Message string            `json:"message"`
	Details *manifest.Details `json:"details,omitempty"`
	// Waits tells that nothing has failed.
	Waits bool `json:"waits,omitempty"`
	Backoff
}

func (s *Blocker) Error() string { return s.Message }

// Blockerf returns a blocker that counts as a failure.
func Blockerf(reason manifest.Reason, format string, args ...any) *Blocker {
	return &Blocker{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// With gives the blocker its details, and returns it.
func (s *Blocker) With(details *manifest.Details) *Blocker {
	s.Details = details
	return s
}

// Passing reports whether the blocker may lift with no change in the store.
func (s *Blocker) Passing() bool {
	switch s.Reason {
	case manifest.ReasonModuleUnavailable, manifest.ReasonRemoteStateUnavailable,
		manifest.ReasonStateSourceUnavailable, manifest.ReasonSecretUnavailable:
		return true
	}
	return false
}

// Pin ties a module as the manifest names it to the content that this last gave.
type Pin struct {
	Named    manifest.Module `json:"named"`
	Pinned   manifest.Module `json:"pinned"`
	Digest   string          `json:"digest"`
	Revision string          `json:"revision,omitempty"`
	// Traced is false if Digest may be one of the first release; see HasSameFiles in package deciding.
	Traced bool `json:"traced,omitempty"`
	// Variables and Reads spare fetching the module to learn what its inputs are.
	Variables []string      `json:"variables,omitempty"`
	Reads     []driver.Read `json:"reads,omitempty"`
}

// Plan is the last plan, with what it takes to make it again.
type Plan struct {
	manifest.PlanStatus
	Options     model.PlanOptions `json:"options,omitzero"`
	Destructive bool              `json:"destructive,omitempty"`
	Authors     []Person          `json:"authors,omitempty"`
	// Caution is why it needs approval whatever the rules are.
	Caution string `json:"caution,omitempty"`
	// Open tells that it has changes, and was neither applied nor rejected.
	Open bool `json:"open,omitempty"`
}

// Publication identifies the state from which the outputs were published.
type Publication struct {
	Serial  uint64 `json:"serial"`
	Lineage string `json:"lineage"`
}

// OpenApply is an apply whose end is not on record.
type OpenApply struct {
	Run    model.Run `json:"run"`
	Inputs Digests   `json:"inputs"`
}

// LoadLedger returns an empty ledger if the record, which may be nil, has none.
func LoadLedger(ctx context.Context, record *state.Record) (*Ledger, error) {
	l, err := DecodePart[Ledger](ctx, record, PartLedger)
	if l == nil && err == nil {
		l = &Ledger{}
	}
	return l, err
}

// Encode brings the conditions up to date, and returns the ledger as it is stored.
func (l *Ledger) Encode(now time.Time) ([]byte, error) {
	l.Conditions = l.currentConditions(now)
	for i := range l.Conditions {
		l.Conditions[i].Details = nil // they are derived whenever a status is read
	}
	return json.Marshal(l)
}

// usedKept is far more applies than can come between a review and its approval.
const usedKept = 100

// Use notes that the plan with that ID is about to be applied.
func (l *Ledger) Use(planID string) {
	l.Applies++
	if l.Used == nil {
		l.Used = map[string]int64{}
	}
	l.Used[planID] = l.Applies
	for id, n := range l.Used {
		if n <= l.Applies-usedKept {
			delete(l.Used, id)
		}
	}
}

// Spent reports whether the approved plan was, or may have been, applied since its review.
func (l *Ledger) Spent(a model.Approval) bool {
	return l.Used[a.PlanID] > a.Applies || l.Applies-a.Applies >= usedKept
}

// StateVersion is 0 if the record, which may be nil, holds no state.
func StateVersion(record *state.Record) int64 {
	if record == nil || record.State == nil {
		return 0
	}
	return record.State.Version
}

// Offer ends a message with the plan that can be decided on.
func (l *Ledger) Offer() string {
	if l.Plan == nil || !l.Plan.Open {
		return "; no plan waits"
	}
	return "; the plan that waits is " + l.Plan.ID
}

const (
	firstRetry   = 30 * time.Second
	longestRetry = time.Hour
)

// Backoff spaces out the retries after failures.
type Backoff struct {
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// AfterFailure counts one more failure. The wait doubles up to a cap, and is shortened by up to
// a quarter at random, so that Workspaces that failed together do not retry together.
func (b Backoff) AfterFailure(now time.Time) Backoff {
	wait := min(firstRetry<<min(b.Failures, 16), longestRetry)
	return Backoff{Failures: b.Failures + 1, RetryAt: now.Add(wait - rand.N(wait/4))}
}

// Layout says how a Workspace's runs are laid out. The zero value is as in a checkout.
type Layout struct {
	// FormerDir is as in [driver.Job].
	FormerDir string `json:"formerDir,omitempty"`
	// Untried tells that no plan has shown yet whether FormerDir is needed.
	Untried bool `json:"untried,omitempty"`
	// Restored tells that the state outlived its Workspace, so it may be of either layout.
	Restored bool `json:"restored,omitempty"`
}

// Certain returns the layout to use where no plan can try both.
func (l Layout) Certain() Layout {
	if l.Restored && l.Untried {
		return Layout{Restored: true}
	}
	return l
}

// AsBlocker returns the blocker that err is or wraps.
func AsBlocker(err error) (*Blocker, bool) { return errors.AsType[*Blocker](err) }

// Published returns the outputs of the last successful run, or nil.
func Published(ctx context.Context, record *state.Record, l *Ledger) (*outputs.State, error) {
	if l.Published == nil {
		return nil, nil
	}
	set, err := DecodePart[outputs.Set](ctx, record, PartOutputs)
	if err != nil {
		return nil, err
	}
	if set == nil {
		return nil, fmt.Errorf("record %s lacks its published outputs", record.Key)
	}
	return &outputs.State{Serial: l.Published.Serial, Lineage: l.Published.Lineage, Outputs: *set}, nil
}
