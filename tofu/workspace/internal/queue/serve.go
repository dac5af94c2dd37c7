package queue

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

const answerTimeout = 10 * time.Minute

// Serve carries out the first request whose turn has come.
func (qu *Queue) Serve(ctx context.Context, key manifest.Key, i *records.Desired, observer model.Caller, place deciding.Position) (model.Result, error) {
	for _, q := range i.Requests {
		op, err := qu.DB.ReadOperation(ctx, q.Operation)
		if errors.Is(err, model.ErrNotFound) && qu.DB.Now().Sub(q.Since) > records.AbandonedAfter {
			defer qu.DB.Touch(ctx, key)
			return model.Result{Key: key, Outcome: model.Queued}, qu.Dequeue(ctx, key, q.Operation)
		} else if errors.Is(err, model.ErrNotFound) {
			continue
		} else if err != nil {
			return model.Result{}, err
		}
		ahead, err := async.Each(ctx, q.After, func(ctx context.Context, other manifest.Key) (bool, error) {
			i, err := qu.DB.LoadDesired(ctx, other)
			return i.RequestOf(q.Operation) != nil, err
		})
		if err != nil {
			return model.Result{}, err
		}
		if q.Withdrawn || !slices.Contains(ahead, true) {
			return (&service{db: qu.DB, queue: qu, key: key, QueuedRequest: q, op: op}).run(ctx, observer, place)
		}
	}
	return model.Result{Key: key, Outcome: model.Queued}, nil
}

// service is the carrying out of one queued request.
type service struct {
	db    *records.DB
	queue *Queue
	records.QueuedRequest
	key manifest.Key
	op  *records.Operation

	eventBatches
}

func (s *service) run(ctx context.Context, observer model.Caller, place deciding.Position) (model.Result, error) {
	result, err := s.db.ReadResult(ctx, s.Operation, s.Index)
	if err != nil {
		return model.Result{}, err
	}
	if result == nil { // or else an earlier try ended before it had removed the request
		stop := async.Every(async.PollInterval/2, func() { s.flush(ctx) })
		outcome, err := s.reconcile(propagation.TraceContext{}.Extract(ctx, s.Trace), observer, place)
		stop()
		if err != nil && outcome.RunID == "" && ctx.Err() != nil {
			return outcome, err // it stays queued
		}
		result = new(deciding.ResultAfter(outcome, s.key, err))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), async.WriteTimeout)
	defer cancel()
	if err := s.finish(ctx, *result); err != nil {
		return *result, err
	}
	defer s.db.Note(ctx, records.WorkspaceRefs(append(s.Next, s.key))...)
	return *result, s.queue.Dequeue(ctx, s.key, s.Operation)
}

func (s *service) reconcile(ctx context.Context, observer model.Caller, place deciding.Position) (model.Result, error) {
	req := deciding.Request{Request: s.Request, Expects: s.Expects, Queued: &s.QueuedRequest, Finish: s.finish}
	req.Caller = model.Caller{Name: s.By.Name, Issuers: s.By.Issuers, CannotApprove: s.CannotApprove, Observe: func(e model.Event) {
		deciding.Tell(observer, e)
		s.add(e)
	}}
	if s.Interactive {
		req.Confirm = s.ask
	}
	req.Review = catalog.ReviewOf(s.db, req.Request, s.Operation)
	req.Review.Confirmed = s.Confirmed
	if s.Remove && s.Withdrawn {
		return deciding.Withdrawn(s.key), nil
	}
	if s.Remove {
		before, err := s.queue.results(ctx, s.op, s.op.Runs)
		if err != nil || before.Failed() {
			return NotPruned(s.key), err
		}
		if err := req.Review.MarkDeleting(ctx, s.key, s.Named); err != nil {
			return model.Result{}, err
		}
	}
	return s.queue.Runner.Reconcile(ctx, s.queue.Catalog.View(), s.key, req, place)
}

// ask puts a plan to the submitter, who may be talking to another server.
func (s *service) ask(ctx context.Context, review model.Review) (bool, error) {
	s.op.Remarks.ShowIn(&review)
	s.add(model.Event{Key: s.key, Phase: model.PhasePlanning, Review: &review})
	s.flush(ctx)
	for start := time.Now(); time.Since(start) < answerTimeout; {
		i, err := s.db.LoadDesired(ctx, s.key)
		if q := i.RequestOf(s.Operation); err == nil && q == nil {
			break
		} else if q != nil && q.Answer != nil && q.Answer.PlanID == review.Plan.ID {
			return q.Answer.Yes, nil
		}
		if err := async.Pause(ctx); err != nil {
			return false, err
		}
	}
	return false, nil
}

// NotPruned is the result for a Workspace that an apply keeps because another failed.
func NotPruned(key manifest.Key) model.Result {
	return model.Result{Key: key, Outcome: model.Blocked, Reason: manifest.ReasonLeftover, Message: "it is not pruned, since another workspace failed"}
}
