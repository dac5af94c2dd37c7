package target

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/internal/audittext"
	"github.com/nigari-dev/nigari/internal/exitcode"
	"github.com/nigari-dev/nigari/internal/sleep"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// store is an engine in this process, for whoever has the store itself and so may do anything.
// It audits each request, as a server would.
type store struct {
	*nigari.Engine
	caller workspace.Caller
	warn   func(string)
}

// Do records each Workspace that the work changed, or tried to. Plans that only looked are left to the history of runs.
func (s store) Do(ctx context.Context, w workspace.Work, c workspace.Caller) (workspace.Report, error) {
	report, err := s.Engine.Do(ctx, w, c)
	action := "refresh"
	switch {
	case w.Apply != nil:
		action = "apply"
	case w.Delete != nil:
		action = "delete"
	case w.Approve != nil:
		action = "approve"
	}
	log := access.NewAudit(s.Store(), access.Options{})
	var appends errgroup.Group // those made together are one write
	for _, r := range report {
		entry := s.entry(action, r.Key, strings.ToLower(string(r.Outcome)), workspace.Report{r}.Err())
		if r.Plan != nil && r.Plan.ID != "" {
			entry.Detail += " plan " + r.Plan.ID
		}
		if r.Outcome == workspace.Deleted || r.Outcome == workspace.Applied || r.RunID != "" && action != "refresh" && r.Outcome != workspace.NoChanges {
			appends.Go(func() error { return log.Append(context.WithoutCancel(ctx), entry) })
		}
	}
	s.warnUnaudited(appends.Wait())
	return report, err
}

func (s store) Reject(ctx context.Context, key manifest.Key, planID string) error {
	return s.audited(ctx, s.entry("reject", key, "plan "+planID, nil), s.Engine.Reject(ctx, key, planID, s.caller))
}

func (s store) CancelRun(ctx context.Context, key manifest.Key, runID string) error {
	return s.audited(ctx, s.entry("cancel", key, "", nil), s.Engine.CancelRun(ctx, key, runID, s.caller))
}

func (s store) RequestSync(ctx context.Context, key manifest.Key) (int64, error) {
	return s.Engine.RequestSync(ctx, key, s.caller)
}

func (s store) Wait(ctx context.Context, operationID string, o client.WaitOptions) (workspace.Report, error) {
	for cursor := ""; ; {
		progress, err := s.Poll(ctx, operationID, cursor)
		if err != nil {
			return nil, err
		}
		for _, event := range progress.Events {
			o.Observe(event)
		}
		if cursor = progress.Cursor; progress.Done {
			return progress.Report, nil
		} else if err := sleep.For(ctx, 250*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

func (s store) Find(ctx context.Context, q workspace.Query) (*workspace.Found, error) {
	return s.Engine.Find(ctx, q, s.caller)
}

func (s store) RunsSince(ctx context.Context, q workspace.RunQuery) ([]workspace.Run, error) {
	return s.Engine.RunsSince(ctx, q, s.caller)
}

func (s store) Unlock(ctx context.Context, key manifest.Key, lockID string) error {
	return s.audited(ctx, s.entry("unlock", key, "lock "+lockID, nil), s.Engine.Unlock(ctx, key, lockID, s.caller))
}

func (s store) Suspend(ctx context.Context, key manifest.Key, reason string) error {
	return s.audited(ctx, s.entry("suspend", key, reason, nil), s.Engine.Suspend(ctx, key, reason, s.caller))
}

func (s store) Resume(ctx context.Context, key manifest.Key) error {
	return s.audited(ctx, s.entry("resume", key, "", nil), s.Engine.Resume(ctx, key, s.caller))
}

func (s store) PushState(ctx context.Context, key manifest.Key, doc []byte, force bool) error {
	return s.audited(ctx, s.entry("pushState", key, "", nil), s.Engine.PushState(ctx, key, doc, force, s.caller))
}

func (s store) RestoreState(ctx context.Context, key manifest.Key, version int64) error {
	return s.audited(ctx, s.entry("restoreState", key, fmt.Sprint("version ", version), nil), s.Engine.RestoreState(ctx, key, version, s.caller))
}

func (s store) Exec(ctx context.Context, key manifest.Key, cmd workspace.Command, _ func(workspace.Event)) (status int, err error) {
	if _, err := s.Get(ctx, key); err != nil {
		return 0, err
	}
	program := audittext.Command(cmd.Args)
	if err := s.append(ctx, s.entry("exec", key, "start "+program, nil)); err != nil {
		return 0, fmt.Errorf("nothing was run, since the audit log cannot be written: %w", err)
	}
	failure := s.Engine.Exec(ctx, key, cmd, s.caller)
	status, err = exitcode.Of(failure)
	s.warnUnaudited(s.append(ctx, s.entry("exec", key, audittext.End(status, err)+" "+program, failure)))
	return status, err
}

func (s store) ReadOutputs(ctx context.Context, key manifest.Key, _ bool) (*outputs.State, error) {
	return s.Outputs(ctx, key)
}

func (s store) tokens() *access.Tokens { return access.NewTokens(s.Store(), access.Options{}) }

func (s store) IssueToken(ctx context.Context, r access.Request) (access.Token, string, error) {
	token, secret, err := s.tokens().Issue(ctx, auth.Root(s.caller.Name), r)
	return token, secret, s.audited(ctx, s.tokenEntry("createToken", r.Name, r.Describe()), err)
}

func (s store) Tokens(ctx context.Context) ([]access.Token, error) {
	return s.tokens().List(ctx, auth.Root(s.caller.Name))
}

func (s store) RevokeToken(ctx context.Context, name string) error {
	defer s.WakeFollowers(ctx)
	return s.audited(ctx, s.tokenEntry("revokeToken", name, ""), s.tokens().Revoke(ctx, auth.Root(s.caller.Name), name))
}

func (s store) AuditSince(ctx context.Context, namespace string, since time.Time, limit int) ([]access.Entry, error) {
	var entries []access.Entry
	for query := (access.Query{Namespace: namespace, Since: since, Limit: 1000}); ; {
		if limit > 0 {
			query.Limit = min(query.Limit, limit-len(entries))
		}
		page, err := access.NewAudit(s.Store(), access.Options{}).List(ctx, query)
		entries = append(entries, page.Entries...)
		if err != nil || page.Next == "" || limit > 0 && len(entries) >= limit {
			return entries, err
		}
		query.After = page.Next
	}
}

func (s store) Issuer(ctx context.Context) (*issuer.Documents, error) {
	return issuer.Issuer{Store: s.Store()}.Documents(ctx)
}

func (s store) Workers(ctx context.Context) ([]client.Worker, error) {
	return schedule.Workers(ctx, s.Store())
}

func (s store) CheckStore(ctx context.Context) (state.Report, error) { return s.Store().Check(ctx) }

func (s store) Prune(ctx context.Context) (int, error) {
	removed, err := s.Engine.Prune(ctx)
	sessions, sessionsErr := s.tokens().Prune(ctx)
	return removed + sessions, errors.Join(err, sessionsErr)
}

func (s store) entry(action string, key manifest.Key, detail string, failure error) access.Entry {
	entry := access.Entry{Who: s.caller.Name, Action: action, Namespace: key.Namespace, Object: "workspaces/" + key.Name, Outcome: access.Succeeded, Detail: detail}
	if failure != nil {
		entry.Outcome = access.Failed
	}
	return entry
}

func (s store) tokenEntry(action, name, detail string) access.Entry {
	return access.Entry{Who: s.caller.Name, Action: action, Object: "tokens/" + name, Outcome: access.Succeeded, Detail: detail}
}

// audited returns a request's error and, if it has none, adds its entry to the audit log.
func (s store) audited(ctx context.Context, entry access.Entry, err error) error {
	if err == nil {
		s.warnUnaudited(s.append(ctx, entry))
	}
	return err
}

func (s store) append(ctx context.Context, entry access.Entry) error {
	return access.NewAudit(s.Store(), access.Options{}).Append(context.WithoutCancel(ctx), entry)
}

func (s store) warnUnaudited(err error) {
	if err != nil {
		s.warn("this is not in the audit log: " + err.Error())
	}
}

// OnStore returns the target for an engine that a person at this machine uses.
func OnStore(e *nigari.Engine, caller workspace.Caller, warn func(string)) Target {
	return store{e, caller, warn}
}
