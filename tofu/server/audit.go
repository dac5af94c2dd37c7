package server

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// touch names an object for the audit log. A call that names none is about its path.
func (c *call) touch(ref workspace.Ref, detail string) {
	c.subjects = append(c.subjects, access.Entry{Namespace: ref.Namespace(), Object: manifest.Plural(ref.Kind) + "/" + ref.Key.Name, Detail: detail})
}

// note is touch for the Workspace of the path.
func (c *call) note(detail string) { c.touch(workspaceRef(c.key()), detail) }

func workspaceRef(key manifest.Key) workspace.Ref {
	return workspace.Ref{Kind: manifest.KindWorkspace, Key: key}
}

// changes reports whether the call is a known caller's attempt to change something.
func (c *call) changes() bool {
	return c.route.method != http.MethodGet && c.who.Name != "" && !c.flag("dryRun")
}

// auditChange records a change that was made. It cannot be undone for want of a record.
func (c *call) auditChange() {
	if c.changes() && !c.audited {
		c.auditOrLog(access.Succeeded, "")
	}
}

// auditRead records a sensitive read, which must not be answered if that fails.
func (c *call) auditRead() error { return c.audit(access.Succeeded, "") }

func (c *call) auditOrLog(outcome access.Outcome, detail string) {
	if err := c.audit(outcome, detail); err != nil {
		// As text, the error does not count as part of an outage, whose records are left out.
		c.server.options.Logger.Error("the audit log cannot be written", "error", err.Error(), "entries", c.subjects)
	}
}

func (c *call) audit(outcome access.Outcome, detail string) error {
	c.audited = true
	if len(c.subjects) == 0 {
		namespace := c.r.PathValue("namespace")
		parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(c.r.URL.Path, api.Prefix), "/"), "/")
		if namespace != "" && len(parts) > 2 {
			parts = parts[2:]
		}
		c.subjects = []access.Entry{{Namespace: namespace, Object: strings.Join(parts[:min(len(parts), 2)], "/")}}
	}
	if outcome != access.Succeeded { // a request that did nothing must not fill the log
		c.subjects = c.subjects[:min(len(c.subjects), 20)]
	}
	var writes errgroup.Group
	writes.SetLimit(1000)
	for i := range c.subjects {
		e := &c.subjects[i]
		e.Who, e.Issuers, e.Action, e.Outcome = c.who.Name, c.who.Issuers, c.route.ID, outcome
		e.Detail = strings.TrimSpace(detail + " " + e.Detail)
		// What belongs to no namespace goes in the caller's own, if it has one. So does a
		// stranger's attempt, which thus cannot fill another tenant's log.
		if outcome != access.Succeeded && e.Namespace != "" && !c.who.Reaches(e.Namespace) {
			e.Namespace, e.Object = "", "namespaces/"+e.Namespace+"/"+e.Object
		}
		e.Namespace = cmp.Or(e.Namespace, c.who.Identity.Namespace)
		writes.Go(func() error { return c.server.auditLog.Append(context.WithoutCancel(c.ctx), *e) })
	}
	return writes.Wait()
}

func (s *Server) listAudit(c *call) error {
	page, err := s.auditLog.List(c.ctx, access.Query{Namespace: c.r.PathValue("namespace"), Limit: int(c.number("limit")), After: c.query.Get("after"), Since: c.time("since")})
	page.Entries = nonNil(page.Entries)
	return c.result(page, err)
}
