package workspace

import (
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// What callers give and get. Package [model] documents each.
//
//nolint:revive // a comment on each alias would only repeat its type's
type (
	Bundle           = model.Bundle
	Files            = model.Files
	Deletion         = model.Deletion
	Command          = model.Command
	GuardChange      = model.GuardChange
	Operation        = model.Operation
	Progress         = model.Progress
	Action           = model.Action
	Difference       = model.Difference
	Shared           = model.Shared
	Ref              = model.Ref
	RemoteStateCode  = model.RemoteStateCode
	RemoteStateError = model.RemoteStateError
	Caller           = model.Caller
	Review           = model.Review
	Request          = model.Request
	PlanOptions      = model.PlanOptions
	Approval         = model.Approval
	Phase            = model.Phase
	Event            = model.Event
	Outcome          = model.Outcome
	Result           = model.Result
	Report           = model.Report
	Run              = model.Run
	Retention        = model.Retention
	TransitionType   = model.TransitionType
	Transition       = model.Transition
	Error            = model.Error
	Query            = model.Query
	Found            = model.Found
	Resource         = model.Resource
	Use              = model.Use
	UseKind          = model.UseKind
	RunQuery         = model.RunQuery
	Receiver         = model.Receiver
	// RepositoryAccess is [model.RepositoryAccess].
	RepositoryAccess = model.RepositoryAccess
	UnstoredError    = model.UnstoredError
	Listener         = model.Listener
)

// The values of those types.
const (
	ActionCreate              = model.ActionCreate
	ActionUpdate              = model.ActionUpdate
	ActionNone                = model.ActionNone
	StateNotFound             = model.StateNotFound
	StateAccessDenied         = model.StateAccessDenied
	StateEncrypted            = model.StateEncrypted
	StateUnsupported          = model.StateUnsupported
	StateTooLarge             = model.StateTooLarge
	StateUnreadable           = model.StateUnreadable
	StateNotAllowed           = model.StateNotAllowed
	PhaseQueued               = model.PhaseQueued
	PhaseLocking              = model.PhaseLocking
	PhasePreparing            = model.PhasePreparing
	PhasePlanning             = model.PhasePlanning
	PhaseApplying             = model.PhaseApplying
	PhaseDestroying           = model.PhaseDestroying
	PhaseDone                 = model.PhaseDone
	Unchanged                 = model.Unchanged
	NoChanges                 = model.NoChanges
	Applied                   = model.Applied
	Planned                   = model.Planned
	Drifted                   = model.Drifted
	Deleted                   = model.Deleted
	Suspended                 = model.Suspended
	Waiting                   = model.Waiting
	Blocked                   = model.Blocked
	Failed                    = model.Failed
	Interrupted               = model.Interrupted
	Stored                    = model.Stored
	Running                   = model.Running
	Queued                    = model.Queued
	ObjectStored              = model.ObjectStored
	ObjectDeleted             = model.ObjectDeleted
	WorkspaceSuspended        = model.WorkspaceSuspended
	WorkspaceResumed          = model.WorkspaceResumed
	WorkspaceDeleting         = model.WorkspaceDeleting
	ApplyStarted              = model.ApplyStarted
	RunEnded                  = model.RunEnded
	PlanRejected              = model.PlanRejected
	StateRestoring            = model.StateRestoring
	LockBreaking              = model.LockBreaking
	StateReplaced             = model.StateReplaced
	WorkspaceReady            = model.WorkspaceReady
	WorkspaceFailed           = model.WorkspaceFailed
	WorkspaceRecovered        = model.WorkspaceRecovered
	WorkspaceChecksFailed     = model.WorkspaceChecksFailed
	WorkspaceChecksPassed     = model.WorkspaceChecksPassed
	SyncRequested             = model.SyncRequested
	UsesModule                = model.UsesModule
	UsesProvider              = model.UsesProvider
	UsesOpenTofu              = model.UsesOpenTofu
	WorkspaceDrifted          = model.WorkspaceDrifted
	WorkspaceAwaitingApproval = model.WorkspaceAwaitingApproval
)

// Errors that callers act on.
var (
	ErrNotFound      = model.ErrNotFound
	ErrRefused       = model.ErrRefused
	ErrBusy          = model.ErrBusy
	ErrConflict      = model.ErrConflict
	ErrNotShared     = model.ErrNotShared
	ErrUnpublished   = model.ErrUnpublished
	ErrCursorExpired = model.ErrCursorExpired
)

// The parts that an engine is given. Package [driver] documents each.
//
//nolint:revive // a comment on each alias would only repeat its type's
type (
	Policy    = driver.Policy
	Secrets   = driver.Secrets
	Objects   = driver.Objects
	Helper    = driver.Helper
	Issuer    = driver.Issuer
	Purpose   = driver.Purpose
	Modules   = driver.Modules
	ModuleRef = driver.ModuleRef
	Module    = driver.Module
	Read      = driver.Read
	Executor  = driver.Executor
	Site      = driver.Site
	Leftover  = driver.Leftover
	Job       = driver.Job
	Provider  = driver.Provider
	Import    = driver.Import
	State     = driver.State
	Session   = driver.Session
)

// The values of [Purpose].
const (
	ForPlan  = driver.ForPlan
	ForApply = driver.ForApply
)
