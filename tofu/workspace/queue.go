package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

const (
	// abandonedAfter is how long a request waits for its submitter to finish storing.
	abandonedAfter = 5 * time.Minute
	answerTimeout  = 10 * time.Minute
)

// queued is one Workspace's part in an operation.
type queued struct {
	Operation string    `json:"operation"`
	Index     int       `json:"index"`
	Since     time.Time `json:"since"`
	Request   Request   `json:"request"`
	Expects   []object  `json:"expects,omitempty"`
	// Named tells that the work names this Workspace itself.
	Named  bool `json:"named,omitempty"`
	Remove bool `json:"remove,omitempty"`

	By            person `json:"by"`
	CannotApprove bool   `json:"cannotApprove,omitempty"`
	Interactive   bool   `json:"interactive,omitempty"`
	Confirmed     bool   `json:"confirmed,omitempty"`
	// After are the Workspaces whose parts come first, and Next those that wait for this one.
	After []manifest.Key `json:"after,omitempty"`
	Next  []manifest.Key `json:"next,omitempty"`

	Answer    *answer `json:"answer,omitempty"`
	Withdrawn bool    `json:"withdrawn,omitempty"`
}

type answer struct {
	PlanID string `json:"planId"`
	Yes    bool   `json:"yes"`
}

// request returns the Workspace's part in an operation, or nil. The desired state may be nil.
func (i *desired) request(operation string) *queued {
	if i == nil {
		return nil
	}
	if n := slices.IndexFunc(i.Requests, func(q queued) bool { return q.Operation == operation }); n >= 0 {
		return &i.Requests[n]
	}
	return nil
}

func busy(key manifest.Key, runID string) error {
	return &failure{ErrBusy, fmt.Sprintf("workspace %s is busy with run %s; try again when that has ended", key.Name, runID)}
}

// idle returns [ErrBusy] if a Workspace has a run in progress.
func (e *Engine) idle(ctx context.Context, key manifest.Key) error {
	run, err := e.running(ctx, key)
	if run != nil {
		return busy(key, run.ID)
	}
	return err
}

// enqueue adds a request to a Workspace, if that exists, with the terms of its review.
func (e *Engine) enqueue(ctx context.Context, key manifest.Key, q queued, r *review) error {
	return update(ctx, e, workspaceRef(key), q.By.Name, func(i *desired) (*desired, error) {
		if i == nil {
			return nil, nil
		}
		if q.Named && len(i.Requests) > 0 {
			return nil, busy(key, i.Requests[0].Operation)
		}
		i.Requests = append(i.Requests, q)
		r.stamp(i)
		return i, nil
	})
}

func (e *Engine) dequeue(ctx context.Context, key manifest.Key, operation string) error {
	return update(ctx, e, workspaceRef(key), "", func(i *desired) (*desired, error) {
		if i != nil {
			i.Requests = slices.DeleteFunc(i.Requests, func(q queued) bool { return q.Operation == operation })
		}
		return i, nil
	})
}

// serve carries out the first request whose turn has come.
func (v *view) serve(ctx context.Context, key manifest.Key, i *desired, observer Caller, place position) (Result, error) {
	for _, q := range i.Requests {
		op, err := v.operation(ctx, q.Operation)
		if errors.Is(err, ErrNotFound) && v.now().Sub(q.Since) > abandonedAfter {
			defer v.Touch(ctx, key)
			return Result{Key: key, Outcome: Queued}, v.dequeue(ctx, key, q.Operation)
		} else if errors.Is(err, ErrNotFound) {
			continue
		} else if err != nil {
			return Result{}, err
		}
		ahead, err := each(ctx, q.After, func(ctx context.Context, other manifest.Key) (bool, error) {
			i, err := load[desired](ctx, v.store, workspaceRef(other))
			return i.request(q.Operation) != nil, err
		})
		if err != nil {
			return Result{}, err
		}
		if q.Withdrawn || !slices.Contains(ahead, true) {
			return (&service{Engine: v.Engine, key: key, queued: q, op: op}).run(ctx, observer, place)
		}
	}
	return Result{Key: key, Outcome: Queued}, nil
}

// service is the carrying out of one queued request.
type service struct {
	*Engine
	queued
	key manifest.Key
	op  *storedOperation

	eventBatches
}

func (s *service) run(ctx context.Context, observer Caller, place position) (Result, error) {
	result, err := s.result(ctx, s.Operation, s.Index)
	if err != nil {
		return Result{}, err
	}
	if result == nil { // or else an earlier try ended before it had removed the request
		stop := every(pollInterval/2, func() { s.flush(ctx) })
		outcome, err := s.reconcile(ctx, observer, place)
		stop()
		if err != nil && outcome.RunID == "" && ctx.Err() != nil {
			return outcome, err // it stays queued
		}
		result = new(outcome.after(s.key, err))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := s.finish(ctx, *result); err != nil {
		return *result, err
	}
	defer s.note(ctx, workspaceRefs(append(s.Next, s.key))...)
	return *result, s.dequeue(ctx, s.key, s.Operation)
}

func (s *service) reconcile(ctx context.Context, observer Caller, place position) (Result, error) {
	req := s.Request
	req.service, req.expects = s, s.Expects
	req.Caller = Caller{Name: s.By.Name, Issuers: s.By.Issuers, CannotApprove: s.CannotApprove, Observe: func(e Event) {
		observer.tell(e)
		s.add(e)
	}}
	if s.Interactive {
		req.Confirm = s.ask
	}
	req.review = s.reviewOf(req, s.Operation)
	req.review.confirmed = s.Confirmed
	if s.Remove && s.Withdrawn {
		return withdrawn(s.key), nil
	}
	if s.Remove {
		before, err := s.results(ctx, s.op, s.op.Runs)
		if err != nil || before.Failed() {
			return notPruned(s.key), err
		}
		if err := s.markDeleting(ctx, s.key, req.review, s.Named); err != nil {
			return Result{}, err
		}
	}
	return s.view().reconcile(ctx, s.key, req, place)
}

func withdrawn(key manifest.Key) Result {
	return Result{Key: key, Outcome: Interrupted, Reason: manifest.ReasonInterrupted, Message: "stopped before it ran"}
}

// earlierRun returns the result of the request's run, if another try has made it.
func (s *service) earlierRun(ctx context.Context) (*Result, error) {
	run, err := s.finishedRun(ctx, s.key, s.Operation)
	if run == nil {
		return nil, err
	}
	return &Result{Key: s.key, Outcome: run.Outcome, Reason: run.Reason, Message: run.Message, RunID: run.ID, Plan: run.Plan}, nil
}

// ask puts a plan to the submitter, who may be talking to another server.
func (s *service) ask(ctx context.Context, review Review) (bool, error) {
	s.op.Remarks.showIn(&review)
	s.add(Event{Key: s.key, Phase: PhasePlanning, Review: &review})
	s.flush(ctx)
	for start := time.Now(); time.Since(start) < answerTimeout; {
		i, err := load[desired](ctx, s.store, workspaceRef(s.key))
		if q := i.request(s.Operation); err == nil && q == nil {
			break
		} else if q != nil && q.Answer != nil && q.Answer.PlanID == review.Plan.ID {
			return q.Answer.Yes, nil
		}
		if err := pause(ctx); err != nil {
			return false, err
		}
	}
	return false, nil
}

// every calls do at an interval, until stop is called.
func every(interval time.Duration, do func()) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				do()
			case <-quit:
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}
