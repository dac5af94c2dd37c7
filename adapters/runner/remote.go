package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// connect returns a client of --server.
func (a *app) connect() (*client.Client, error) {
	s := a.settings
	if s.policyCommand != "" {
		a.note(terminal.Yellow, "warning: --policy-command has no effect through a server, which has its own")
	}
	if len(s.helpers)+len(s.pools) > 0 {
		a.note(terminal.Yellow, "warning: --helper and --pool have no effect through a server, which has its own")
	}
	o := client.Options{
		Token:   auth.StaticToken(a.getenv("NIGARI_TOKEN")),
		IDToken: oidc.JobSource(a.getenv, cmp.Or(a.getenv("NIGARI_OIDC_AUDIENCE"), s.server), nil),
		CAFile:  s.caFile, UserAgent: "nigari/" + a.version(), Logger: a.options().Logger,
	}
	if cache := a.cacheDir(); cache != "" {
		o.SessionDir = filepath.Join(cache, "sessions")
	}
	c, err := client.New(s.server, o)
	if err != nil {
		return nil, err
	}
	return c, a.checkTie()
}

// remote is an [engine] behind a server, which knows for itself who calls.
type remote struct {
	*client.Client
	app *app
}

func (r remote) Apply(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (workspace.Report, error) {
	return r.Do(ctx, workspace.Work{Apply: &workspace.ApplyWork{Bundle: b, ApplyOptions: o}}, o.Caller)
}

func (r remote) Approve(ctx context.Context, key manifest.Key, planID string, c workspace.Caller) (workspace.Report, error) {
	return r.Do(ctx, workspace.Work{Approve: &workspace.ApproveWork{Key: key, PlanID: planID}}, c)
}

// Do is [workspace.Engine.Do]: it waits its turn, follows the work, and withdraws it if ctx ends.
func (r remote) Do(ctx context.Context, w workspace.Work, c workspace.Caller) (workspace.Report, error) {
	w.Interactive = c.Confirm != nil
	op, err := r.submit(ctx, w)
	if err != nil {
		return nil, err
	}
	following, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	defer fail(nil)
	defer context.AfterFunc(ctx, func() {
		if err := r.Withdraw(following, op.ID); err != nil {
			fail(err)
		}
	})()

	var questions sync.WaitGroup
	defer questions.Wait()
	asking, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	drop := map[manifest.Key]func(){}
	report, err := r.Wait(following, op.ID, client.WaitOptions{Observe: func(e workspace.Event) {
		if moot := drop[e.Key]; moot != nil && e.Phase == workspace.PhaseDone {
			moot()
		}
		if e.Review != nil && c.Confirm != nil {
			ctx, moot := context.WithCancel(asking)
			drop[e.Key] = moot
			questions.Go(func() { r.ask(ctx, op.ID, *e.Review, c) })
		} else if c.Observe != nil {
			c.Observe(e)
		}
	}})
	if err != nil {
		return nil, fmt.Errorf("%w\nThe server goes on with operation %s; `nigari get` shows how far it is", err, op.ID)
	}
	return report, nil
}

// submit waits while a Workspace is busy, as a command on a store waits for its lock.
func (r remote) submit(ctx context.Context, w workspace.Work) (*workspace.Operation, error) {
	for told := ""; ; {
		// Cut off at once, the request might be accepted, and nobody left to withdraw it.
		patient, giveUp := context.WithCancel(context.WithoutCancel(ctx))
		stop := context.AfterFunc(ctx, func() { time.AfterFunc(10*time.Second, giveUp) })
		op, err := r.Submit(patient, w)
		stop()
		giveUp()
		busy, ok := errors.AsType[*client.Problem](err)
		if !ok || busy.Code != client.CodeBusy {
			return op, err
		}
		if what, _, _ := strings.Cut(busy.Detail, ";"); what != told {
			told = what
			r.app.note(terminal.Faint, "waiting: "+what)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (r remote) ask(ctx context.Context, operation string, question workspace.Review, c workspace.Caller) {
	yes, err := c.Confirm(ctx, question)
	if ctx.Err() != nil {
		return
	}
	if err = errors.Join(err, r.Answer(ctx, operation, question, yes && err == nil)); err != nil && ctx.Err() == nil {
		r.app.note(terminal.Yellow, "warning: the answer was not taken, and counts as a no: "+err.Error())
		_ = r.Answer(ctx, operation, question, false) // with none at all it is a no too, only later
	}
}

func (r remote) Reject(ctx context.Context, key manifest.Key, planID string, _ workspace.Caller) error {
	return r.Client.Reject(ctx, key, planID)
}

func (r remote) Cancel(ctx context.Context, key manifest.Key, _ workspace.Caller) error {
	return r.Client.Cancel(ctx, key)
}

func (r remote) Suspend(ctx context.Context, key manifest.Key, reason string, _ workspace.Caller) error {
	return r.Client.Suspend(ctx, key, reason)
}

func (r remote) Resume(ctx context.Context, key manifest.Key, _ workspace.Caller) error {
	return r.Client.Resume(ctx, key)
}

func (r remote) Unlock(ctx context.Context, key manifest.Key, lockID string, _ workspace.Caller) error {
	return r.Client.Unlock(ctx, key, lockID)
}

func (r remote) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool, _ workspace.Caller) error {
	return r.Client.PushState(ctx, key, doc, force)
}

func (r remote) RestoreState(ctx context.Context, key manifest.Key, version int64, _ workspace.Caller) error {
	return r.Client.RestoreState(ctx, key, version)
}

func (r remote) Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error) {
	ws, _, err := r.Workspaces().Get(ctx, key)
	return ws, err
}

func (r remote) List(ctx context.Context, kind, namespace string, s manifest.Selector) (set *manifest.Set, err error) {
	switch set = (&manifest.Set{}); kind {
	case manifest.KindWorkspace:
		set.Workspaces, err = r.Workspaces().List(ctx, namespace, s)
	case manifest.KindProvider:
		set.Providers, err = r.Providers().List(ctx, namespace, s)
	case manifest.KindSecret:
		set.Secrets, err = r.Secrets().List(ctx, namespace, s)
	case manifest.KindRemoteState:
		set.RemoteStates, err = r.RemoteStates().List(ctx, namespace, s)
	default:
		set.Namespaces, err = r.Namespaces().List(ctx, namespace, s)
	}
	return set, err
}

// Outputs leaves the sensitive values on the server. They come as nulls.
func (r remote) Outputs(ctx context.Context, key manifest.Key) (*outputs.State, error) {
	return r.outputs(ctx, key, false)
}

func (r remote) outputs(ctx context.Context, key manifest.Key, sensitive bool) (*outputs.State, error) {
	shared, err := r.AllOutputs(ctx, key, sensitive)
	// One who may not read the Workspace may still be among its readers.
	if p, ok := errors.AsType[*client.Problem](err); ok && p.Permission == auth.WorkspacesRead {
		shared, err = r.Client.Outputs(ctx, key)
		if err == nil && sensitive && len(shared.Withheld) > 0 {
			r.app.note(terminal.Yellow, "warning: sensitive, and withheld from this token: "+strings.Join(shared.Withheld, ", "))
			shared.Withheld = nil
		}
	}
	if err != nil {
		return nil, err
	}
	set := outputs.Set{}
	maps.Copy(set, shared.Outputs)
	for _, name := range shared.Withheld {
		set[name] = outputs.Output{Value: cty.NullVal(cty.DynamicPseudoType), Sensitive: true}
	}
	return &outputs.State{Serial: shared.Serial, Lineage: shared.Lineage, Outputs: set}, nil
}

// readOutputs asks a server for sensitive values only if they are to be shown.
func readOutputs(ctx context.Context, e engine, key manifest.Key, sensitive bool) (*outputs.State, error) {
	if r, ok := e.(remote); ok {
		return r.outputs(ctx, key, sensitive)
	}
	return e.Outputs(ctx, key)
}
