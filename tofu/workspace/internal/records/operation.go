package records

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Operation is written last, and none of its requests is served before it is.
type Operation struct {
	model.Operation
	// Runs is how many of Keys are reconciled. The rest are deleted.
	Runs int `json:"runs"`
	// Cleanup tells that other objects are deleted after them.
	Cleanup bool `json:"cleanup,omitempty"`
	// Objects is where format 1 has those objects.
	Objects []ObjectVersion `json:"objects,omitempty"`
	Notes   model.Report    `json:"notes,omitempty"`
	Remarks Remarks         `json:"remarks,omitzero"`
}

// OperationBlob names the blob that holds an [Operation].
func OperationBlob(id string) string { return "operations/" + id + "/operation" }

// EventsBlob names one batch of a Workspace's events. The batch with lastChunk has its result.
func EventsBlob(id string, index, n int) string {
	return fmt.Sprintf("%s%d-%08d", EventsFolder(id), index, n)
}

// EventsFolder is the prefix of all an operation's batches of events.
func EventsFolder(id string) string { return "operations/" + id + "/events/" }

// ReadOperation returns an operation, or an error that is [model.ErrNotFound].
func (db *DB) ReadOperation(ctx context.Context, id string) (*Operation, error) {
	if !isRunID(id) {
		return nil, phrase.NotFound("there is no operation %q", id)
	}
	op, err := GetJSON[Operation](ctx, db.Store, OperationBlob(id))
	if errors.Is(err, state.ErrNotFound) {
		return nil, phrase.NotFound("there is no operation %q", id)
	}
	return op, err
}

// ReadEvents returns one batch of events.
func (db *DB) ReadEvents(ctx context.Context, name string) ([]model.Event, error) {
	events, err := GetJSON[[]model.Event](ctx, db.Store, name)
	if err != nil {
		return nil, err
	}
	return *events, nil
}

// ReadResult returns that of one of an operation's Workspaces, or nil if it has none yet.
func (db *DB) ReadResult(ctx context.Context, id string, index int) (*model.Result, error) {
	events, err := db.ReadEvents(ctx, EventsBlob(id, index, LastChunk))
	if errors.Is(err, state.ErrNotFound) || err == nil && len(events) == 0 {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return events[len(events)-1].Result, nil
}

// PutResult stores the last events of a queued request, and its result. The first to be stored stands.
func (db *DB) PutResult(ctx context.Context, q QueuedRequest, events []model.Event, result model.Result) error {
	return db.PutJSON(ctx, EventsBlob(q.Operation, q.Index, LastChunk), append(events, model.Event{Key: result.Key, Phase: model.PhaseDone, Result: &result}))
}

// AbandonedAfter is how long a request waits for its submitter to finish storing.
const AbandonedAfter = 5 * time.Minute

// QueuedRequest is one Workspace's part in an operation.
type QueuedRequest struct {
	Operation string          `json:"operation"`
	Index     int             `json:"index"`
	Since     time.Time       `json:"since"`
	Request   model.Request   `json:"request"`
	Expects   []ObjectVersion `json:"expects,omitempty"`
	// Named tells that the work names this Workspace itself.
	Named  bool `json:"named,omitempty"`
	Remove bool `json:"remove,omitempty"`

	By            Person `json:"by"`
	CannotApprove bool   `json:"cannotApprove,omitempty"`
	Interactive   bool   `json:"interactive,omitempty"`
	Confirmed     bool   `json:"confirmed,omitempty"`
	// Trace is the submitter's trace context, which the run's spans continue.
	Trace propagation.MapCarrier `json:"trace,omitempty"`
	// After are the Workspaces whose parts come first, and Next those that wait for this one.
	After []manifest.Key `json:"after,omitempty"`
	Next  []manifest.Key `json:"next,omitempty"`

	Answer    *Answer `json:"answer,omitempty"`
	Withdrawn bool    `json:"withdrawn,omitempty"`
}

// Answer is a submitter's reply to the question about one plan.
type Answer struct {
	PlanID string `json:"planId"`
	Yes    bool   `json:"yes"`
}

// RequestOf returns the Workspace's part in an operation, or nil. The desired state may be nil.
func (i *Desired) RequestOf(operation string) *QueuedRequest {
	if i == nil {
		return nil
	}
	if n := slices.IndexFunc(i.Requests, func(q QueuedRequest) bool { return q.Operation == operation }); n >= 0 {
		return &i.Requests[n]
	}
	return nil
}
