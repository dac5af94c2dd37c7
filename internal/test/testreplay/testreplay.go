// Package testreplay lets a scripted executor record and replay its plans.
package testreplay

import (
	"context"

	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Executor is another, whose sessions can also replay.
type Executor struct {
	workspace.Executor
	// OnReplay gives the result of each replay. While it is nil, no plan is recorded.
	OnReplay func(context.Context, workspace.Job) error
}

// Claim implements [workspace.Executor].
func (e *Executor) Claim(ctx context.Context, name string) (workspace.Site, error) {
	claimed, err := e.Executor.Claim(ctx, name)
	if err != nil || e.OnReplay == nil {
		return claimed, err
	}
	return site{claimed, e}, nil
}

type site struct {
	workspace.Site
	executor *Executor
}

func (s site) Start(ctx context.Context, job workspace.Job) (workspace.Session, error) {
	started, err := s.Site.Start(ctx, job)
	if err != nil {
		return nil, err
	}
	return session{started, func(ctx context.Context) error { return s.executor.OnReplay(ctx, job) }}, nil
}

type session struct {
	workspace.Session
	replay func(context.Context) error
}

func (session) Recording() ([]byte, error)                   { return []byte("calls"), nil }
func (s session) Replay(ctx context.Context, _ []byte) error { return s.replay(ctx) }
