package broker

import (
	"context"
	"sync"
)

// request is a call that a replay sends.
type request struct {
	method string
	body   []byte
}

// instance is a provider's process in a replay. It is started when it is first needed, and configured once.
type instance struct {
	ctx        context.Context // bounds both, whoever waits for them
	started    result[*process]
	configured result[[]byte]
	start      func() (*process, error)
}

func (s *Session) newInstance(ctx context.Context, prog program, primed bool) *instance {
	return &instance{ctx: ctx, start: func() (*process, error) {
		p, err := s.start(ctx, prog)
		if err != nil {
			return nil, err
		}
		go p.drain(s.ctx)
		if primed {
			err = p.call(ctx, schemaMethod(p.protocol), nil, func([]byte) error { return nil })
		}
		return p, err
	}}
}

// ask returns the digest of the answer to a request, which is made under a configuration unless that is nil.
func (in *instance) ask(ctx context.Context, configuration, r *request) ([]byte, error) {
	p, err := in.started.get(ctx, in.start)
	if err != nil {
		return nil, err
	}
	if configuration != nil {
		answer, err := in.configured.get(ctx, func() ([]byte, error) { return p.answerTo(in.ctx, configuration) })
		if err != nil || r == configuration {
			return answer, err
		}
	}
	return p.answerTo(ctx, r)
}

func (p *process) answerTo(ctx context.Context, r *request) (answerDigest []byte, err error) {
	err = p.call(ctx, r.method, r.body, func(message []byte) error {
		answerDigest = digest(message)
		return nil
	})
	return answerDigest, err
}

// result is that of work which is done once, and which each caller may stop waiting for.
type result[T any] struct {
	once  sync.Once
	done  chan struct{}
	value T
	err   error
}

func (r *result[T]) begin(work func() (T, error)) {
	r.once.Do(func() {
		r.done = make(chan struct{})
		go func() {
			defer close(r.done)
			r.value, r.err = work()
		}()
	})
}

func (r *result[T]) get(ctx context.Context, work func() (T, error)) (none T, _ error) {
	r.begin(work)
	select {
	case <-r.done:
		return r.value, r.err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
