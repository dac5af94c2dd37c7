package queue

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

const (
	// maxEventBytes bounds, as JSON, what one run reports to its operation about its resources. The log has more.
	maxEventBytes = 4 << 20
	// maxPoll is the size of batches after which one answer to a follower ends.
	maxPoll = 8 << 20
)

// eventBatches holds the events of a queued request until they are stored for its submitter.
type eventBatches struct {
	mu      sync.Mutex
	pending []model.Event
	spent   int // of maxEventBytes
	flushMu sync.Mutex
	batches int
}

// add keeps every change of phase and every question, and progress for as long as there is room.
func (s *service) add(e model.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e.Resource != "" {
		if s.spent > maxEventBytes {
			return
		}
		data, _ := json.Marshal(e) // an event always encodes
		s.spent += len(data)
		if s.spent > maxEventBytes {
			e.Resource, e.Message = "", "(there is more output than can be shown here; the run's log has it)"
		}
	}
	s.pending = append(s.pending, e)
}

func (s *service) take() []model.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	events := s.pending
	s.pending = nil
	return events
}

// flush stores the events so far. Those that cannot be stored are tried again with the next.
func (s *service) flush(ctx context.Context) {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	events := s.take()
	if len(events) == 0 {
		return
	}
	data, err := json.Marshal(events)
	for taken := err == nil; taken; taken = errors.Is(err, state.ErrExists) {
		s.batches++
		err = s.db.Store.PutBlob(context.WithoutCancel(ctx), records.EventsBlob(s.Operation, s.Index, s.batches), bytes.NewReader(data))
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pending = append(events, s.pending...)
	}
}

// finish stores the result. The first to be stored stands.
func (s *service) finish(ctx context.Context, result model.Result) error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	result.Key = s.key
	return s.db.PutResult(ctx, s.QueuedRequest, s.take(), result)
}
