package service

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/ctyjson"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/problem"
	"github.com/nigari-dev/nigari/tofu/gateway/internal/records"
)

// launch makes a change in the background, so that it is recorded whatever becomes of the caller.
func (c *call) launch(ctx context.Context) (Answer, error) {
	if !c.enter() {
		return Answer{}, problem.Unavailable("overloaded", "the gateway is stopping, or has too many changes in progress")
	}
	c.Async = c.Async && c.Records != nil
	waiting, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	id, earlier, err := c.claim(waiting)
	if err != nil || earlier != nil {
		c.leave()
		if err != nil {
			return Answer{}, err
		}
		return c.replay(id, earlier), nil
	}
	done := make(chan records.Result, 1)
	go func() {
		defer c.leave()
		done <- c.run(context.WithoutCancel(ctx), id, waiting.Done())
	}()
	if c.Async {
		return accepted(id), nil
	}
	select {
	case result := <-done:
		return c.answer(result), nil
	case <-waiting.Done():
		if ctx.Err() != nil {
			return failed(callerLeft()), nil
		}
		return failed(timedOut(true)), nil
	}
}

func (s *Service) enter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining || len(s.room) == cap(s.room) {
		return false
	}
	s.room <- struct{}{}
	s.changes.Add(1)
	return true
}

func (s *Service) leave() {
	<-s.room
	s.changes.Done()
}

// claim begins an operation if the request needs one. If its key is taken, claim returns
// the earlier operation, and for a caller who waits, only once that has ended.
func (c *call) claim(ctx context.Context) (id string, earlier *records.Operation, err error) {
	if c.IdempotencyKey == "" && !c.Async {
		return "", nil, nil
	}
	body, err := ctyjson.Marshal(c.input)
	if err != nil {
		return "", nil, err
	}
	id = c.Records.Digest(c.Who.Name, cmp.Or(c.IdempotencyKey, records.Nonce()+records.Nonce()))
	request := c.Records.Digest(string(c.Action), c.ID, c.Adopt, strconv.FormatBool(c.AllowReplace), string(body))
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		if earlier == nil {
			// A stuck change waits for the others at its process, is interrupted, and is recorded.
			own := records.Operation{Who: c.Who.Name, Request: request, Deadline: time.Now().Add(2*c.timeout + 3*patience)}
			// A claim that is cut short would block its key until the deadline.
			claiming, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
			earlier, err = c.objects.Begin(claiming, id, own)
			cancel()
			if err != nil || earlier == nil {
				return id, nil, err
			}
		}
		if earlier.Request != request {
			return "", nil, problem.New(http.StatusUnprocessableEntity, "idempotency_key_reused", "the key was used for another request")
		}
		if resultOf(earlier) != nil || c.Async {
			return id, earlier, nil
		}
		if sleep.For(ctx, pause) != nil {
			return "", nil, records.ErrBusy
		}
		if earlier, err = c.objects.Operation(ctx, id); err != nil && !errors.Is(err, state.ErrNotFound) {
			return "", nil, err
		}
	}
}

// resultOf returns nil for an operation that is still running.
func resultOf(op *records.Operation) *records.Result {
	if op.Result == nil && time.Now().After(op.Deadline) {
		return &records.Result{Problem: uncertain("the gateway that made this change stopped before it recorded the outcome")}
	}
	return op.Result
}

func (c *call) replay(id string, earlier *records.Operation) Answer {
	answer := accepted(id)
	if !c.Async {
		answer = c.answer(*resultOf(earlier))
	}
	answer.Replayed = true
	return answer
}

func (c *call) run(ctx context.Context, operation string, left <-chan struct{}) records.Result {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	result, err := c.recovering(limited, left)
	outcome, detail := access.Succeeded, ""
	if err != nil {
		p := c.explain(limited, err)
		p.ID, p.Retryable = result.ID, p.Retryable && !c.changed
		result, outcome, detail = records.Result{ID: result.ID, Problem: p}, access.Failed, p.Code
	} else if c.Adopt != "" {
		detail = "adopted"
	}
	auditing, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c.conclude(auditing, outcome, cmp.Or(result.ID, c.ID), detail)
	if operation == "" {
		return result
	}
	err = c.persist(ctx, func(ctx context.Context) error {
		if result.Problem != nil && !c.changed && !c.Async {
			return c.objects.Withdraw(ctx, operation)
		}
		return c.objects.End(ctx, operation, result)
	})
	if err != nil {
		c.Log.Error("an operation's outcome could not be recorded", "operation", operation, "error", err.Error())
	}
	return result
}

// recovering keeps a fault in one change from ending the others in the middle.
func (c *call) recovering(ctx context.Context, left <-chan struct{}) (result records.Result, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			c.changed = true
			c.Log.Error("panic", "error", c.masked(fmt.Sprint(fault)), "stack", string(debug.Stack()))
			err = uncertain("the gateway failed in the middle of the change")
		}
	}()
	return c.change(ctx, left)
}

type operationView struct {
	ID      string           `json:"id"`
	Status  string           `json:"status"`
	Object  json.RawMessage  `json:"object,omitempty"`
	Problem *problem.Problem `json:"problem,omitempty"`
}

func accepted(id string) Answer {
	body, _ := json.Marshal(operationView{ID: id, Status: "running"}) // two strings
	return Answer{Status: http.StatusAccepted, Body: body, Operation: id}
}

// operation answers the caller who began one, and whoever may read the type.
func (c *call) operation(ctx context.Context) (Answer, error) {
	denied := c.check(auth.Read)
	if denied != nil && !c.Who.Reaches(c.Namespace) {
		return Answer{}, denied
	}
	op, err := c.objects.Operation(ctx, c.ID)
	if errors.Is(err, state.ErrNotFound) || err == nil && denied != nil && op.Who != c.Who.Name {
		return Answer{}, problem.NotFound("there is no such operation")
	} else if err != nil {
		return Answer{}, err
	}
	view := operationView{ID: c.ID, Status: "running"}
	if result := resultOf(op); result != nil && result.Problem != nil {
		view.Status, view.Problem = "failed", result.Problem
	} else if result != nil {
		view.Status, view.Object = "succeeded", c.answer(*result).Body
	}
	body, err := json.Marshal(view)
	return Answer{Status: http.StatusOK, Body: body}, err
}
