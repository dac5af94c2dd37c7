// Package workspacetest lets a program that embeds the engine be tested with no OpenTofu binary.
//
// [New] returns a real engine on a store in memory. Only OpenTofu is replaced, by a [Tofu] that the
// test scripts, so approvals, dependencies, retries and transitions behave as in production.
package workspacetest

import (
	"context"
	"io"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/local"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Engine is an engine whose clock a test can put forward.
type Engine struct {
	*workspace.Engine
	ahead atomic.Int64
}

// New returns an engine that runs tofu. A local module is really read, so a variable that it does
// not declare gets the usual warning. Any other source gives the module that tofu describes.
func New(t testing.TB, tofu *Tofu) *Engine {
	t.Helper()
	e := &Engine{}
	store, err := state.Open(t.Context(), state.NewMemory(), state.Options{Create: true, Now: e.now})
	if err != nil {
		t.Fatal(err)
	}
	folders := local.Modules(module.Options{CacheDir: t.TempDir()})
	e.Engine = workspace.New(workspace.Options{Store: store, Executor: tofu, Modules: modules{folders, tofu}, Now: e.now})
	return e
}

// Advance puts the clock forward, so that the next Reconcile finds a retry or a drift check due.
// A scheduler has timers of its own, which package testing/synctest can drive.
func (e *Engine) Advance(d time.Duration) { e.ahead.Add(int64(d)) }

func (e *Engine) now() time.Time { return time.Now().Add(time.Duration(e.ahead.Load())) }

type modules struct{ folders, remote workspace.Modules }

func (m modules) Verify(snapshot io.Reader, digest string) error {
	return m.folders.Verify(snapshot, digest)
}

func (m modules) Fetch(ctx context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	if ref.IsLocal() {
		return m.folders.Fetch(ctx, ref)
	}
	return m.remote.Fetch(ctx, ref)
}
