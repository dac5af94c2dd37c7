package workspace_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

var errKilled = errors.New("the process was killed")

// process is a command or a scheduler on a machine of its own. Between any two of its requests
// to the store, something else may happen, and after some number of writes it may be killed.
type process struct {
	state.Backend
	workspace.Executor
	engine *workspace.Engine
	// isLocked reports whether another process holds a Workspace's lock.
	isLocked func(name string) bool

	mu sync.Mutex
	// meanwhile is called before each request, while the process stands still.
	meanwhile func(writing bool)
	// writesLeft is negative for a process that is never killed.
	writesLeft int
}

func (p *process) pause(writing bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writesLeft == 0 {
		return errKilled
	}
	if p.meanwhile != nil {
		p.meanwhile(writing)
	}
	if writing {
		p.writesLeft--
	}
	return nil
}

func (p *process) Create(ctx context.Context, name string, content io.Reader) error {
	if err := p.pause(true); err != nil {
		return err
	}
	return p.Backend.Create(ctx, name, content)
}

func (p *process) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	if err := p.pause(false); err != nil {
		return nil, err
	}
	return p.Backend.List(ctx, prefix, after, limit)
}

// Claim gives up where it would wait for a lock, since the holder stands still.
func (p *process) Claim(ctx context.Context, name string) (workspace.Site, error) {
	if p.isLocked(name[strings.LastIndex(name, "/")+1:]) {
		return nil, errKilled
	}
	return p.Executor.Claim(ctx, name)
}
