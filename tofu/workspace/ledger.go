package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// ledger is what the engine has decided and done about one Workspace. It commits through
// the same log as the state, and the status is derived from it.
type ledger struct {
	// Generation and Spec identify the manifest that was last looked at.
	Generation int64  `json:"generation,omitempty"`
	Spec       string `json:"spec,omitempty"`
	// Blocker keeps any run from starting. When it lifts, Last holds again.
	Blocker *blocker `json:"setback,omitempty"`
	Last    *verdict `json:"last,omitempty"`

	Module    *pin         `json:"module,omitempty"`
	Plan      *ledgerPlan  `json:"plan,omitempty"`
	Published *publication `json:"published,omitempty"`
	// Parents are those that the state was last brought in line with, and those of any
	// apply that has been started since.
	Parents []manifest.Key `json:"parents,omitempty"`

	// Providers maps each provider to the version last used.
	Providers map[string]string `json:"providers,omitempty"`
	// Applied maps the manifest, and each Secret and Provider, to its last edit that is applied.
	Applied map[string]time.Time `json:"applied,omitempty"`
	// Authors are those of the change that last waited, until that is applied or taken back.
	Authors []person `json:"authors,omitempty"`
	// Source is stateFrom's state as it was adopted.
	Source        *source `json:"source,omitempty"`
	MovedFrom     string  `json:"movedFrom,omitempty"`
	ExportLineage string  `json:"exportLineage,omitempty"`

	// Layout is nil if no run of this release has recorded it.
	Layout *layout `json:"layout,omitempty"`
	// Path is where on its machine the state was last brought in line.
	Path string `json:"path,omitempty"`
	// ToldOfFiles tells that an apply has said where the files that it writes are kept.
	ToldOfFiles bool `json:"toldOfFiles,omitempty"`

	// Held makes any plan from the same inputs wait, whatever the manifest says.
	Held *verdict `json:"held,omitempty"`
	// Rejected is the hash of a plan that is not to be offered again.
	Rejected string `json:"rejected,omitempty"`
	// Applies counts the applies that were started, and Used maps the ID of each of the
	// latest to its number.
	Applies      int64                 `json:"applies,omitempty"`
	Used         map[string]int64      `json:"used,omitempty"`
	LastApproval *manifest.Decision    `json:"lastApproval,omitempty"`
	LastApply    *manifest.ApplyStatus `json:"lastApply,omitempty"`
	// Begun is a reviewed apply that has not succeeded. Its plan is the record's partReviewed.
	Begun *reviewedApply `json:"begun,omitempty"`

	// Applying is written before an apply starts, and removed when its end is known.
	Applying *openApply `json:"applying,omitempty"`
	// Uncertain is an apply that may have changed what no state records.
	Uncertain *openApply `json:"uncertain,omitempty"`

	// Drift says what has drifted, DriftError why the last check could not tell, and
	// Update where the module's tag has moved.
	Drift      string `json:"drift,omitempty"`
	DriftError string `json:"driftError,omitempty"`
	Update     string `json:"update,omitempty"`

	Runs int64 `json:"runs,omitempty"`
	// Duration is how long the last run took.
	Duration  time.Duration `json:"duration,omitempty"`
	CheckedAt time.Time     `json:"checkedAt,omitzero"`
	backoff

	// Conditions are kept for the times of their transitions.
	Conditions []manifest.Condition `json:"conditions,omitempty"`
}

// verdict is what came of running with some inputs.
type verdict struct {
	Inputs  digests         `json:"inputs"`
	Reason  manifest.Reason `json:"reason"`
	Message string          `json:"message,omitempty"`
	// Unreviewed marks a plan that waits because the terms of a review do not let it through.
	Unreviewed bool `json:"unreviewed,omitempty"`
	// Declined is how format 1, which has no terms, marks inputs to which a person said no. It
	// outlasts the runs that only look, and their failures.
	Declined bool `json:"declined,omitempty"`
}

// reviewedApply says on which terms, and whose approval, an apply was started.
type reviewedApply struct {
	Terms    string            `json:"terms"`
	Approval manifest.Decision `json:"approval"`
}

func (v *verdict) is(reasons ...manifest.Reason) bool {
	for _, reason := range reasons {
		if v != nil && v.Reason == reason {
			return true
		}
	}
	return false
}

func (v *verdict) settled() bool { return v.is(manifest.ReasonApplied, manifest.ReasonNoChanges) }

func (v *verdict) waiting() bool {
	return v.is(manifest.ReasonAwaitingApproval, manifest.ReasonPlanChangedSinceApproval)
}

func (v *verdict) unfinished() bool { return v.is(manifest.ReasonPending, manifest.ReasonTargeted) }

func (v *verdict) failed() bool {
	return v != nil && !v.settled() && !v.waiting() && !v.unfinished() && !v.is(manifest.ReasonRejected)
}

// blocker is a reason not to start a run. As an error, it is the Workspace's fault or a
// relative's, never the store's.
type blocker struct {
	Reason  manifest.Reason `json:"reason"`
	Message string          `json:"message"`
	// Waits tells that nothing has failed.
	Waits bool `json:"waits,omitempty"`
	backoff
}

func (s *blocker) Error() string { return s.Message }

func blockerf(reason manifest.Reason, format string, args ...any) *blocker {
	return &blocker{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// passing reports whether the blocker may lift with no change in the store.
func (s *blocker) passing() bool {
	switch s.Reason {
	case manifest.ReasonModuleUnavailable, manifest.ReasonRemoteStateUnavailable,
		manifest.ReasonStateSourceUnavailable, manifest.ReasonSecretUnavailable:
		return true
	}
	return false
}

// pin ties a module as the manifest names it to the content that this last gave.
type pin struct {
	Named    manifest.Module `json:"named"`
	Pinned   manifest.Module `json:"pinned"`
	Digest   string          `json:"digest"`
	Revision string          `json:"revision,omitempty"`
	// Traced is false if Digest may be one of the first release; see [view.hasSameFiles].
	Traced bool `json:"traced,omitempty"`
	// Variables and Reads spare fetching the module to learn what its inputs are.
	Variables []string `json:"variables,omitempty"`
	Reads     []Read   `json:"reads,omitempty"`
}

// ledgerPlan is the last plan, with what it takes to make it again.
type ledgerPlan struct {
	manifest.PlanStatus
	Options     PlanOptions `json:"options,omitzero"`
	Destructive bool        `json:"destructive,omitempty"`
	Authors     []person    `json:"authors,omitempty"`
	// Caution is why it needs approval whatever the rules are.
	Caution string `json:"caution,omitempty"`
	// Open tells that it has changes, and was neither applied nor rejected.
	Open bool `json:"open,omitempty"`
}

// publication identifies the state from which the outputs were published.
type publication struct {
	Serial  uint64 `json:"serial"`
	Lineage string `json:"lineage"`
}

// openApply is an apply whose end is not on record.
type openApply struct {
	Run    Run     `json:"run"`
	Inputs digests `json:"inputs"`
}

// loadLedger returns an empty ledger if the record, which may be nil, has none.
func loadLedger(ctx context.Context, record *state.Record) (*ledger, error) {
	l, err := decodePart[ledger](ctx, record, partLedger)
	if l == nil && err == nil {
		l = &ledger{}
	}
	return l, err
}

// stateOf returns the record of a Workspace's state, or nil.
func (e *Engine) stateOf(ctx context.Context, key manifest.Key) (*state.Record, error) {
	if !key.Valid() {
		return nil, e.missing(ctx, workspaceRef(key))
	}
	return getRecord(ctx, e.store, stateRecord(key))
}

// readLedger returns a Workspace's record, which is nil if it has none, and its ledger.
func (e *Engine) readLedger(ctx context.Context, key manifest.Key) (*state.Record, *ledger, error) {
	record, err := e.stateOf(ctx, key)
	if err != nil {
		return nil, nil, err
	}
	l, err := loadLedger(ctx, record)
	return record, l, err
}

// encode brings the conditions up to date, and returns the ledger as it is stored.
func (l *ledger) encode(now time.Time) ([]byte, error) {
	l.Conditions = l.conditions(now)
	return json.Marshal(l)
}

// usedKept is far more applies than can come between a review and its approval.
const usedKept = 100

// use notes that the plan with that ID is about to be applied.
func (l *ledger) use(planID string) {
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

// spent reports whether the approved plan was, or may have been, applied since its review.
func (l *ledger) spent(a Approval) bool {
	return l.Used[a.PlanID] > a.Applies || l.Applies-a.Applies >= usedKept
}

// stateVersion is 0 if the record, which may be nil, holds no state.
func stateVersion(record *state.Record) int64 {
	if record == nil || record.State == nil {
		return 0
	}
	return record.State.Version
}
