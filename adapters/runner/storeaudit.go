package runner

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// auditOnStore records what was done to a Workspace, unless a server has.
func (a *app) auditOnStore(ctx context.Context, e engine, action string, key manifest.Key, detail string, failure error) error {
	local, ok := e.(*nigari.Engine)
	if !ok {
		return nil
	}
	entry := access.Entry{
		Who: a.caller().Name, Action: action, Namespace: key.Namespace, Object: "workspaces/" + key.Name,
		Outcome: access.Succeeded, Detail: detail,
	}
	if failure != nil {
		entry.Outcome = access.Failed
	}
	return access.NewAudit(local.Store(), access.Options{}).Append(context.WithoutCancel(ctx), entry)
}

// auditWork records each Workspace that some work changed, or tried to, unless a server has.
// Plans that only looked are left to the history of runs.
func (a *app) auditWork(ctx context.Context, e engine, action string, w work) {
	local, ok := e.(*nigari.Engine)
	if !ok {
		return
	}
	log := access.NewAudit(local.Store(), access.Options{})
	var appends errgroup.Group // those made together are one write
	for _, r := range w.report {
		entry := access.Entry{
			Who: a.caller().Name, Action: action, Namespace: r.Key.Namespace, Object: "workspaces/" + r.Key.Name,
			Outcome: access.Succeeded, Detail: strings.ToLower(string(r.Outcome)),
		}
		if r.Plan != nil && r.Plan.ID != "" {
			entry.Detail += " plan " + r.Plan.ID
		}
		if (workspace.Report{r}).Failed() {
			entry.Outcome = access.Failed
		}
		if r.Outcome == workspace.Deleted || r.Outcome == workspace.Applied || r.RunID != "" && action != "refresh" && r.Outcome != workspace.NoChanges {
			appends.Go(func() error { return log.Append(context.WithoutCancel(ctx), entry) })
		}
	}
	a.warnUnaudited(appends.Wait())
}

func (a *app) warnUnaudited(err error) {
	if err != nil {
		a.note(terminal.Yellow, "warning: this is not in the audit log: "+err.Error())
	}
}
