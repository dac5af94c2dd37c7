package workspacetest

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Tofu stands in for OpenTofu, as a [workspace.Executor], and for registries, as [workspace.Modules].
// Each Workspace has one resource, thing.it, whose attributes are its variables: a plan creates it,
// updates it when a variable has changed, or destroys it.
//
// The zero Tofu succeeds in everything and has no outputs. Set its fields before it is used. Its
// functions may be called from several goroutines at once.
type Tofu struct {
	// Variables and OutputNames are what every module that it fetches declares.
	Variables, OutputNames []string
	// Outputs returns the outputs of a job's module.
	Outputs func(workspace.Job) outputs.Set
	// OnPlan and OnApply are called as a plan or an apply begins, and an error fails it. They may
	// block, but should return once ctx ends.
	OnPlan, OnApply func(ctx context.Context, job workspace.Job) error

	sites sync.Map // by name
}

// Fetch implements [workspace.Modules]. All modules have the same digest.
func (t *Tofu) Fetch(_ context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	digest := "sha256:" + strings.Repeat("0", 64)
	return &workspace.Module{
		Digest: digest, Pinned: manifest.Module{Source: ref.Source, Digest: digest}, Variables: t.Variables, Outputs: t.OutputNames,
	}, nil
}

// Verify implements [workspace.Modules]. It accepts any snapshot that can be read.
func (t *Tofu) Verify(snapshot io.Reader, _ string) error {
	_, err := io.Copy(io.Discard, snapshot)
	return err
}

// Claim implements [workspace.Executor].
func (t *Tofu) Claim(ctx context.Context, name string) (workspace.Site, error) {
	found, _ := t.sites.LoadOrStore(name, &site{tofu: t, claimed: make(chan struct{}, 1)})
	s := found.(*site)
	select {
	case s.claimed <- struct{}{}:
		return s, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

type site struct {
	tofu    *Tofu
	claimed chan struct{}
	left    *workspace.Leftover
}

func (s *site) Token() string                          { return fmt.Sprintf("%p", s) }
func (s *site) Outlived(token string) bool             { return token == s.Token() }
func (s *site) Leftover() (*workspace.Leftover, error) { return s.left, nil }
func (s *site) Release()                               { <-s.claimed }

func (s *site) Settle() error {
	s.left = nil
	return nil
}

func (s *site) Start(_ context.Context, job workspace.Job) (workspace.Session, error) {
	return &session{site: s, job: job}, nil
}
