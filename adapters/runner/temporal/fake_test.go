//go:build unix

package temporal_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// fake stands for OpenTofu on one machine. Each plan has a change, and an apply only calls
// a function and writes a state.
type fake struct {
	apply func(context.Context, workspace.Job) error
	sites sync.Map
}

func (*fake) Verify(io.Reader, string) error { return nil }

func (*fake) Fetch(_ context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	digest := "sha256:" + strings.Repeat("a", 64)
	return &workspace.Module{
		Digest: digest, Pinned: manifest.Module{Source: ref.Source, Digest: digest}, Variables: []string{"v"}, Outputs: []string{"out"},
	}, nil
}

func (f *fake) Claim(_ context.Context, name string) (workspace.Site, error) {
	found, _ := f.sites.LoadOrStore(name, &site{fake: f})
	s := found.(*site)
	s.claim.Lock()
	return s, nil
}

type site struct {
	*fake
	claim sync.Mutex
	left  *workspace.Leftover
}

func (s *site) Token() string                          { return fmt.Sprintf("%p", s) }
func (s *site) Outlived(token string) bool             { return token == s.Token() }
func (s *site) Leftover() (*workspace.Leftover, error) { return s.left, nil }
func (s *site) Settle() error                          { s.left = nil; return nil }
func (s *site) Release()                               { s.claim.Unlock() }

func (s *site) Start(_ context.Context, job workspace.Job) (workspace.Session, error) {
	return &session{site: s, job: job}, nil
}

type session struct {
	workspace.Session // for the methods that no test reaches
	site              *site
	job               workspace.Job
}

func (*session) Plan(context.Context, cli.PlanOptions) (*cli.Plan, error) {
	return &cli.Plan{PlannedOutputs: outputs.Set{}, Resources: []cli.ResourceChange{{
		Address: "thing.it", Action: cli.Create, Before: cty.NullVal(cty.DynamicPseudoType), After: cty.EmptyObjectVal,
	}}}, nil
}

func (s *session) Apply(ctx context.Context) error {
	s.site.left = &workspace.Leftover{RunID: s.job.RunID, Complete: true}
	if err := s.site.apply(ctx, s.job); err != nil {
		return err
	}
	return s.job.State.Write(ctx, fmt.Appendf(nil, `{"version": 4, "serial": 1, "lineage": "l", "run": %q}`, s.job.RunID))
}

func (*session) Outputs(context.Context) (outputs.Set, error) {
	return outputs.Set{"out": {Value: cty.StringVal(planted)}}, nil
}

func (*session) SetCredentials(map[string]string) error { return nil }
func (*session) LockFile() []byte                       { return nil }
func (*session) Dependencies() map[string]string        { return nil }
func (*session) Versions() map[string]string            { return nil }
func (*session) Mask(text string) string                { return text }
func (*session) Close() error                           { return nil }
