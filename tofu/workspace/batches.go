package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/nigari-dev/nigari/state"
)

// maxEvents bounds what one run reports to its operation. The log has it all.
const maxEvents = 20_000

// eventBatches holds the events of a queued request until they are stored for its submitter.
type eventBatches struct {
	mu      sync.Mutex
	pending []Event
	total   int
	flushMu sync.Mutex
	batches int
}

func (s *service) add(e Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.total++; s.total <= maxEvents || e.Resource == "" {
		s.pending = append(s.pending, e)
	}
}

func (s *service) take() []Event {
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
		err = s.store.PutBlob(context.WithoutCancel(ctx), eventsBlob(s.Operation, s.Index, s.batches), bytes.NewReader(data))
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pending = append(events, s.pending...)
	}
}

// finish stores the result. The first to be stored stands.
func (s *service) finish(ctx context.Context, result Result) error {
	s.flushMu.Lock()
	defer s.flushMu.Unlock()
	return s.putJSON(ctx, eventsBlob(s.Operation, s.Index, lastChunk), append(s.take(), Event{Key: s.key, Phase: PhaseDone, Result: &result}))
}
