package server

import (
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// queriedNamespace returns the namespace that the query names, or "" for all of the caller's.
func (c *call) queriedNamespace() (string, error) {
	namespace := c.query.Get("namespace")
	if namespace == "" {
		return "", nil
	}
	return namespace, c.need(auth.WorkspacesRead, namespace)
}

func (s *Server) find(c *call) error {
	namespace, err := c.queriedNamespace()
	if err != nil {
		return err
	}
	return c.result(c.reader.Find(c.ctx, workspace.Query{
		Namespace: namespace, Workspace: c.query.Get("workspace"), Text: c.query.Get("text"), Type: c.query.Get("type"), Contested: c.flag("contested"),
		Module: c.query.Get("module"), Provider: c.query.Get("provider"), OpenTofu: c.flag("opentofu"), Version: c.query.Get("version"),
		Limit: int(c.number("limit")),
	}, c.caller()))
}

func (s *Server) listAllRuns(c *call) error {
	namespace, err := c.queriedNamespace()
	if err != nil {
		return err
	}
	q := workspace.RunQuery{Namespace: namespace, Since: c.time("since"), All: c.flag("all"), Limit: int(c.number("limit"))}
	runs, err := c.reader.RunsSince(c.ctx, q, c.caller())
	for i, run := range runs {
		runs[i].Message, _ = c.confine(run.Reason, run.Message, nil)
	}
	return c.result(api.Page[workspace.Run]{Items: nonNil(runs)}, err)
}
