package queue

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/running"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Queue keeps operations in the store, and serves their requests.
type Queue struct {
	DB      *records.DB
	Catalog *catalog.Catalog
	Runner  *running.Runner
}

func busy(key manifest.Key, runID string) error {
	return &model.Error{Kind: model.ErrBusy, Message: fmt.Sprintf("workspace %s is busy with run %s; try again when that has ended", key.Name, runID)}
}

// Idle returns [model.ErrBusy] if a Workspace has a run in progress.
func (qu *Queue) Idle(ctx context.Context, key manifest.Key) error {
	run, err := qu.DB.RunInProgress(ctx, key)
	if run != nil {
		return busy(key, run.ID)
	}
	return err
}

// Enqueue adds a request to a Workspace, if that exists, with the terms of its review.
func (qu *Queue) Enqueue(ctx context.Context, key manifest.Key, q records.QueuedRequest, r *catalog.Review) error {
	return records.Update(ctx, qu.DB, records.WorkspaceRef(key), q.By.Name, func(i *records.Desired) (*records.Desired, error) {
		if i == nil {
			return nil, nil
		}
		if q.Named {
			if err := qu.allEnded(ctx, key, i.Requests); err != nil {
				return nil, err
			}
		}
		i.Requests = append(i.Requests, q)
		r.Stamp(i)
		return i, nil
	})
}

// allEnded returns [model.ErrBusy] unless each request has its result. One is removed only after that,
// when whoever waited for it may have gone on already.
func (qu *Queue) allEnded(ctx context.Context, key manifest.Key, requests []records.QueuedRequest) error {
	for _, q := range requests {
		if result, err := qu.DB.ReadResult(ctx, q.Operation, q.Index); result == nil {
			return cmp.Or(err, busy(key, q.Operation))
		}
	}
	return nil
}

// Dequeue removes an operation's request from a Workspace, if it has one.
func (qu *Queue) Dequeue(ctx context.Context, key manifest.Key, operation string) error {
	return records.Update(ctx, qu.DB, records.WorkspaceRef(key), "", func(i *records.Desired) (*records.Desired, error) {
		if i != nil {
			i.Requests = slices.DeleteFunc(i.Requests, func(q records.QueuedRequest) bool { return q.Operation == operation })
		}
		return i, nil
	})
}

// ReportQueued carries out the engine's method of that name, whose comment has the contract.
func (qu *Queue) ReportQueued(ctx context.Context, key manifest.Key, message string) error {
	i, err := qu.DB.LoadDesired(ctx, key)
	if i == nil {
		return err
	}
	for _, q := range i.Requests {
		first := records.EventsBlob(q.Operation, q.Index, 1)
		if err := qu.DB.PutJSON(ctx, first, []model.Event{{Key: key, Phase: model.PhaseQueued, Message: message}}); err != nil {
			return err
		}
	}
	return nil
}

// Answer carries out the engine's method of that name, whose comment has the contract.
func (qu *Queue) Answer(ctx context.Context, key manifest.Key, operationID, planID string, yes bool, caller model.Caller) error {
	return records.Update(ctx, qu.DB, records.WorkspaceRef(key), caller.Name, func(i *records.Desired) (*records.Desired, error) {
		q := i.RequestOf(operationID)
		if q == nil || !q.Interactive || q.By.Name != caller.Name {
			return nil, phrase.Refused("workspace %s has no question for %s", key.Name, caller.Name)
		}
		q.Answer = &records.Answer{PlanID: planID, Yes: yes}
		return i, nil
	})
}

// CloseQuestion answers no to a question about a plan that somebody now approves, which frees the
// Workspace. Whoever was asked may be gone.
func (qu *Queue) CloseQuestion(ctx context.Context, key manifest.Key, planID string, caller model.Caller) error {
	return qu.DB.Amend(ctx, key, caller.Name, func(i *records.Desired) {
		for n, q := range i.Requests {
			if q.Interactive && q.Answer == nil {
				i.Requests[n].Answer = &records.Answer{PlanID: planID}
			}
		}
	})
}

// Withdraw carries out the engine's method of that name, whose comment has the contract.
func (qu *Queue) Withdraw(ctx context.Context, operationID string, caller model.Caller) error {
	op, err := qu.DB.ReadOperation(ctx, operationID)
	if err != nil {
		return err
	}
	defer qu.DB.Note(ctx, records.WorkspaceRefs(op.Keys)...)
	return async.All(ctx, op.Keys, func(ctx context.Context, key manifest.Key) error {
		return records.Update(ctx, qu.DB, records.WorkspaceRef(key), caller.Name, func(i *records.Desired) (*records.Desired, error) {
			if q := i.RequestOf(op.ID); q != nil {
				q.Withdrawn, i.Cancel = true, &records.Cancellation{Run: op.ID, By: caller.Name}
			}
			return i, nil
		})
	})
}
