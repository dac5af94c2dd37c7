package runner

import (
	"context"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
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

func (a *app) warnUnaudited(err error) {
	if err != nil {
		a.note(terminal.Yellow, "warning: this is not in the audit log: "+err.Error())
	}
}
