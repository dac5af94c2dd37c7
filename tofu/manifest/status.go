package manifest

import "time"

// Status is what the engine knows of a Workspace. It never holds a secret.
type Status struct {
	Conditions []Condition `json:"conditions,omitempty"`
	// ObservedGeneration is the generation of the spec that the conditions speak of.
	ObservedGeneration int64        `json:"observedGeneration,omitempty"`
	Module             ModuleStatus `json:"module,omitzero"`
	LastPlan           *PlanStatus  `json:"lastPlan,omitempty"`
	LastApply          *ApplyStatus `json:"lastApply,omitempty"`
	LastApproval       *Decision    `json:"lastApproval,omitempty"`
	// NextRunAt is when the next refresh or retry is due, if one is.
	NextRunAt           time.Time `json:"nextRunAt,omitzero"`
	ConsecutiveFailures int       `json:"consecutiveFailures,omitempty"`
	// Warnings are OpenTofu's, from the last run: deprecations, failed checks and the like.
	Warnings []string `json:"warnings,omitempty"`
	// NotReplayed says why each of its drift checks is a whole plan, if that is so.
	NotReplayed string `json:"notReplayed,omitempty"`
	// Lock is held by a run in progress or by a third party.
	Lock *LockStatus `json:"lock,omitempty"`
	// Queued says what its next run waits for. Only a server sets it, from its own scheduler.
	Queued string `json:"queued,omitempty"`
	// Suspended is set while `nigari suspend` holds, whatever the spec says.
	Suspended *Decision `json:"suspended,omitempty"`
	// Deleting is set from the request to delete until the Workspace is gone.
	Deleting *Decision `json:"deleting,omitempty"`
}

// Condition returns the condition of the given type, or a zero one.
func (s Status) Condition(t ConditionType) Condition {
	for _, c := range s.Conditions {
		if c.Type == t {
			return c
		}
	}
	return Condition{}
}

// Is reports whether the condition of the given type is true.
func (s Status) Is(t ConditionType) bool { return s.Condition(t).Status == ConditionTrue }

// Condition has Kubernetes' shape.
type Condition struct {
	Type               ConditionType   `json:"type"`
	Status             ConditionStatus `json:"status"`
	Reason             Reason          `json:"reason"`
	Message            string          `json:"message"`
	LastTransitionTime time.Time       `json:"lastTransitionTime,omitzero"`
	// Details is the message as data, or nil.
	Details *Details `json:"details,omitempty"`
}

// ConditionType names one fact about a Workspace.
type ConditionType string

// The types of condition. Ready is always present; the others from when they first held.
const (
	Ready            ConditionType = "Ready"
	Drifted          ConditionType = "Drifted"
	AwaitingApproval ConditionType = "AwaitingApproval"
	StateLocked      ConditionType = "StateLocked"
	StateUncertain   ConditionType = "StateUncertain"
	UpdateAvailable  ConditionType = "UpdateAvailable"
	ChecksFailed     ConditionType = "ChecksFailed"
)

// ConditionStatus says whether a condition holds.
type ConditionStatus string

// The values of ConditionStatus.
const (
	ConditionTrue    ConditionStatus = "True"
	ConditionFalse   ConditionStatus = "False"
	ConditionUnknown ConditionStatus = "Unknown"
)

// Reason says in one word why a condition has its status. Later releases may add more.
type Reason string

// The reasons.
const (
	ReasonApplied                  Reason = "Applied"
	ReasonNoChanges                Reason = "NoChanges"
	ReasonCleared                  Reason = "Cleared"
	ReasonPending                  Reason = "Pending"
	ReasonApplying                 Reason = "Applying"
	ReasonSuspended                Reason = "Suspended"
	ReasonTargeted                 Reason = "Targeted"
	ReasonDependencyCycle          Reason = "DependencyCycle"
	ReasonDependencyNotReady       Reason = "DependencyNotReady"
	ReasonWaitingForDependents     Reason = "WaitingForDependents"
	ReasonOutputsNotShared         Reason = "OutputsNotShared"
	ReasonOutputNotFound           Reason = "OutputNotFound"
	ReasonInvalidInput             Reason = "InvalidInput"
	ReasonRemoteStateUnavailable   Reason = "RemoteStateUnavailable"
	ReasonModuleUnavailable        Reason = "ModuleUnavailable"
	ReasonSecretUnavailable        Reason = "SecretUnavailable"
	ReasonCredentialsUnavailable   Reason = "CredentialsUnavailable"
	ReasonStateSourceUnavailable   Reason = "StateSourceUnavailable"
	ReasonStateSourceAdvanced      Reason = "StateSourceAdvanced"
	ReasonExportFailed             Reason = "ExportFailed"
	ReasonNoWorker                 Reason = "NoWorker"
	ReasonLeftover                 Reason = "Leftover"
	ReasonOwnBackend               Reason = "OwnBackend"
	ReasonDeletionRefused          Reason = "DeletionRefused"
	ReasonInitFailed               Reason = "InitFailed"
	ReasonPlanFailed               Reason = "PlanFailed"
	ReasonApplyFailed              Reason = "ApplyFailed"
	ReasonInterrupted              Reason = "Interrupted"
	ReasonPolicyDenied             Reason = "PolicyDenied"
	ReasonAwaitingApproval         Reason = "AwaitingApproval"
	ReasonPlanChangedSinceApproval Reason = "PlanChangedSinceApproval"
	ReasonRejected                 Reason = "Rejected"
	ReasonSuperseded               Reason = "Superseded"
	ReasonDriftDetected            Reason = "DriftDetected"
	ReasonModuleMoved              Reason = "ModuleMoved"
	ReasonStateLocked              Reason = "StateLocked"
	ReasonStateUncertain           Reason = "StateUncertain"
	ReasonHookFailed               Reason = "HookFailed"
	ReasonCheckFailed              Reason = "CheckFailed"
)

// ModuleStatus names the module that the last run used.
type ModuleStatus struct {
	Digest string `json:"digest,omitempty"`
	// Revision is the tag or commit that led to it.
	Revision string `json:"revision,omitempty"`
}

// PlanStatus identifies a plan and counts its changes.
type PlanStatus struct {
	// ID is the start of Hash. Both are the same for the same change, and empty if there is none.
	ID      string    `json:"id"`
	Hash    string    `json:"hash"`
	Time    time.Time `json:"time"`
	Add     int       `json:"add"`
	Change  int       `json:"change"`
	Destroy int       `json:"destroy"`
	Import  int       `json:"import"`
	Move    int       `json:"move"`
	Forget  int       `json:"forget"`
	Outputs int       `json:"outputs"`
}

// ApplyStatus says how the last attempt to apply ended.
type ApplyStatus struct {
	Time   time.Time   `json:"time"`
	Result ApplyResult `json:"result"`
}

// ApplyResult is the end of an attempt to apply.
type ApplyResult string

// The values of ApplyResult.
const (
	ApplySucceeded   ApplyResult = "Succeeded"
	ApplyFailed      ApplyResult = "Failed"
	ApplyRejected    ApplyResult = "Rejected"
	ApplyInterrupted ApplyResult = "Interrupted"
	ApplyStateLocked ApplyResult = "StateLocked"
)

// Decision records who decided something, and when.
type Decision struct {
	By   string    `json:"by"`
	Time time.Time `json:"time"`
	// Plan is the ID of the plan that was decided on, if one was.
	Plan   string `json:"plan,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// LockStatus names the holder of a state's lock.
type LockStatus struct {
	ID    string    `json:"id"`
	Who   string    `json:"who"`
	Since time.Time `json:"since"`
}
