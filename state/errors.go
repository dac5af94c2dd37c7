package state

import (
	"errors"
	"fmt"
	"time"
)

// Errors that callers act on. Test for them with [errors.Is].
var (
	// ErrNotFound means that a record, state version or blob does not exist in a
	// store that does. A fault of the storage is never ErrNotFound.
	ErrNotFound = errors.New("not found")
	// ErrExists means that a blob or object of that name exists.
	ErrExists = errors.New("already exists")
	// ErrNoStore means that the place holds no store, or no longer this one.
	ErrNoStore = errors.New("no store here")
	// ErrNewerFormat means that a newer release wrote the store.
	ErrNewerFormat = errors.New("written by a newer release of nigari")
	// ErrWrongKey means that [Options.Keeper] is missing, is not the store's, or could not be used.
	ErrWrongKey = errors.New("wrong or missing key")
	// ErrConflict means that the record is not at [Change.IfVersion].
	ErrConflict = errors.New("changed by another writer")
	// ErrLockLost means that a lock was broken, taken over or released.
	ErrLockLost = errors.New("the lock was lost")
	// ErrNotLocked means that there is no lock to break.
	ErrNotLocked = errors.New("not locked")
	// ErrStale means that a state has another lineage or a lower serial than the stored one.
	ErrStale = errors.New("the state does not follow the stored one")
	// ErrInvalid means that a key, a name or a state is malformed.
	ErrInvalid = errors.New("invalid")
	// ErrTooLarge means that something is past its size limit.
	ErrTooLarge = errors.New("too large")
	// ErrUncertain marks a failed write of a record that may have taken effect all the same,
	// as when the answer was lost. Such a write that fails without it has changed nothing.
	ErrUncertain = errors.New("the write may or may not have been stored")
)

// A LockedError says who holds the lock that a call needed.
type LockedError struct {
	Key    string
	Holder LockInfo
}

func (e *LockedError) Error() string {
	text := "locked"
	if e.Key != "" {
		text = e.Key + " is locked"
	}
	if e.Holder.Who != "" {
		text += fmt.Sprintf(" by %q", e.Holder.Who)
	}
	return fmt.Sprintf("%s since %s (lock ID %q)", text, e.Holder.Since.UTC().Format(time.RFC3339), e.Holder.ID)
}

// A CorruptError reports an object that is truncated, altered or missing.
type CorruptError struct {
	Name   string // the record's key or the blob's name
	Object string // the object's name in the backend
	Reason string
	// LastGood is the newest intact version, or 0 if there is none: of the state if a state
	// is damaged, and otherwise of the record.
	LastGood int64
}

func (e *CorruptError) Error() string {
	text := fmt.Sprintf("object %s %s", e.Object, e.Reason)
	if e.Name != "" {
		text = e.Name + " is damaged: " + text
	}
	if e.LastGood > 0 {
		text += fmt.Sprintf("; the last good version is %d", e.LastGood)
	}
	return text
}

// errAbsent stands in for a backend's ErrNotFound, which must not reach a caller by accident.
var errAbsent = errors.New("is missing")

// damage returns the damage that err reports, if any, as belonging to name.
func damage(err error, name string) *CorruptError {
	corrupt, ok := errors.AsType[*CorruptError](err)
	if ok {
		corrupt.Name = name
	}
	return corrupt
}
