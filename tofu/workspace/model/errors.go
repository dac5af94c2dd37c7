package model

import (
	"errors"
	"fmt"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Errors that callers act on. The messages that wrap them name the object.
var (
	// ErrNotFound reports that there is no such object, run, plan or state.
	ErrNotFound = errors.New("not found")
	// ErrRefused reports a request that the object's present condition does not allow.
	ErrRefused = errors.New("refused")
	// ErrBusy reports a Workspace that has a request queued or a run in progress.
	ErrBusy = errors.New("busy")
	// ErrConflict reports an object that does not meet [Bundle.IfMatch].
	ErrConflict = errors.New("conflict")
	// ErrNotShared reports a producer that does not list a reader of its own namespace.
	ErrNotShared = errors.New("not shared")
	// ErrUnpublished comes with [ErrNotFound] for a Workspace that has no outputs yet.
	ErrUnpublished = errors.New("no outputs yet")
)

// ErrCursorExpired reports a cursor whose next transition is no longer kept. They are kept for a week.
var ErrCursorExpired = errors.New("the cursor has expired")

// RemoteStateCode is the kind of a [RemoteStateError].
type RemoteStateCode string

// The values of [RemoteStateCode].
const (
	StateNotFound     RemoteStateCode = "state_not_found"
	StateAccessDenied RemoteStateCode = "state_access_denied"
	StateEncrypted    RemoteStateCode = "state_encrypted"
	StateUnsupported  RemoteStateCode = "state_unsupported"
	StateTooLarge     RemoteStateCode = "state_too_large"
	StateUnreadable   RemoteStateCode = "state_unreadable"
	StateNotAllowed   RemoteStateCode = "state_bucket_not_allowed"
)

// RemoteStateError says why a RemoteState's outputs cannot be read.
type RemoteStateError struct {
	Key  manifest.Key
	Code RemoteStateCode
	Err  error
}

func (e *RemoteStateError) Error() string {
	return fmt.Sprintf("remotestate %s: %s: %v", e.Key.Name, e.Code, e.Err)
}

func (e *RemoteStateError) Unwrap() error { return e.Err }

// UnstoredError carries a state that neither the store nor this machine's disk would take.
// Its text never holds the state.
//
// The engine keeps the state in memory. [workspace.Engine.Rescue], and any later run of that Workspace
// by this engine, store it first. Before your program ends, save what [workspace.Engine.Unstored] returns.
type UnstoredError struct {
	Key   manifest.Key
	RunID string
	// State is as [workspace.Engine.PushState] takes it. It holds secrets.
	State []byte `json:"-"`
	// Err is the store's error.
	Err error `json:"-"`
}

func (e *UnstoredError) Error() string {
	return fmt.Sprintf("the state of run %s could be neither stored nor kept on this machine's disk; "+
		"it is only in the memory of the process that made the run: %v", e.RunID, e.Err)
}

// Unwrap returns the store's error.
func (e *UnstoredError) Unwrap() error { return e.Err }

// Error is an error of the engine's with a message of its own. It wraps one of the errors above, or the store's.
type Error struct {
	Kind    error
	Message string
	// Details, if it is set, is about the Workspace that Key names.
	Key     manifest.Key
	Details *manifest.Details
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns Kind.
func (e *Error) Unwrap() error { return e.Kind }
