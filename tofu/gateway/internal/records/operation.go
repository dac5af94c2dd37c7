package records

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
)

// An Operation is a request whose result is kept: one with an idempotency key, or an asynchronous one.
type Operation struct {
	Who string `json:"who"`
	// Request is a digest of what was asked.
	Request string `json:"request"`
	// Deadline is when it must have ended, unless its gateway died.
	Deadline time.Time `json:"deadline"`
	Nonce    string    `json:"nonce"`
	// Result is nil until it ends.
	Result *Result `json:"-"`
}

// A Result is how a change ended.
type Result struct {
	Status   int    `json:"status,omitempty"`
	ID       string `json:"id,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Full is the answer with its sensitive attributes, and Public the one without.
	Full    json.RawMessage  `json:"full,omitempty"`
	Public  json.RawMessage  `json:"public,omitempty"`
	Problem *problem.Problem `json:"problem,omitempty"`
}

var operationID = regexp.MustCompile(`^[0-9a-f]{32}$`)

func (c Collection) operation(id string) string { return operationsPrefix + c.path + id }

// Begin claims id, which is a [Records.Digest]. If it is taken, Begin returns the earlier operation.
func (c Collection) Begin(ctx context.Context, id string, op Operation) (earlier *Operation, err error) {
	op.Nonce = Nonce()
	for range 10 {
		if err = c.putJSON(ctx, c.operation(id)+".begin", op); !errors.Is(err, state.ErrExists) {
			return nil, err
		}
		if earlier, err = c.Operation(ctx, id); err == nil && earlier.Nonce == op.Nonce {
			return nil, nil // a write that the storage's client repeated
		} else if !errors.Is(err, state.ErrNotFound) {
			return earlier, err
		}
	}
	return nil, ErrBusy
}

// End stores an operation's result.
func (c Collection) End(ctx context.Context, id string, result Result) error {
	if err := c.putJSON(ctx, c.operation(id)+".end", result); !errors.Is(err, state.ErrExists) {
		return err
	}
	return nil
}

// Withdraw frees the ID of an operation that changed nothing.
func (c Collection) Withdraw(ctx context.Context, id string) error {
	return c.store.DeleteBlob(ctx, c.operation(id)+".begin")
}

// Operation returns [state.ErrNotFound] if there is none of that ID.
func (c Collection) Operation(ctx context.Context, id string) (*Operation, error) {
	if !operationID.MatchString(id) {
		return nil, state.ErrNotFound
	}
	var op Operation
	if err := c.getJSON(ctx, c.operation(id)+".begin", &op); err != nil {
		return nil, err
	}
	if err := c.getJSON(ctx, c.operation(id)+".end", &op.Result); err != nil && !errors.Is(err, state.ErrNotFound) {
		return nil, err
	}
	return &op, nil
}

func (r *Records) putJSON(ctx context.Context, name string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return r.store.PutBlob(ctx, name, bytes.NewReader(data))
}

func (r *Records) getJSON(ctx context.Context, name string, into any) error {
	data, err := r.readBlob(ctx, name)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
