package server

import (
	"regexp"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/protocol"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// permission returns the one for a verb and a kind, such as "secrets:write".
func permission(kind, verb string) auth.Permission {
	return auth.Permission(manifest.Plural(kind) + ":" + verb)
}

// checkRef refuses a name from a body that could be no object's.
func checkRef(ref workspace.Ref) error {
	switch {
	case manifest.New(ref.Kind) == nil:
		return invalid("there is no kind %.40q", ref.Kind)
	case !ref.Valid():
		return invalid("%.300q names no %s: a name is up to 128 of a-z 0-9 - _ . and starts with a letter or digit", ref.Key, ref.Kind)
	}
	return nil
}

// redact hides the other tenants' Workspaces in a message that lists relatives which the
// manifest does not name: children, and the members of a cycle.
func (c *call) redact(reason manifest.Reason, message string) string {
	if reason != manifest.ReasonWaitingForDependents && reason != manifest.ReasonDependencyCycle {
		return message
	}
	return regexp.MustCompile(`[a-z0-9][a-z0-9._-]*//[a-z0-9][a-z0-9._-]*`).ReplaceAllStringFunc(message, func(name string) string {
		if namespace, _, _ := strings.Cut(name, "//"); c.who.Reaches(namespace) {
			return name
		}
		return "(another tenant's)"
	})
}

// presentStatus adds to a status what only the scheduler knows, and hides what the caller may not.
func (c *call) presentStatus(ws *manifest.Workspace) {
	s := &ws.Status
	if scheduler := c.server.options.Scheduler; scheduler != nil && s.Lock == nil { // or it runs on another replica
		s.Queued = scheduler.Behind(ws.Metadata.Key())
	}
	for i, condition := range s.Conditions {
		s.Conditions[i].Message = c.redact(condition.Reason, condition.Message)
	}
}

func (c *call) stranger(key manifest.Key) bool { return !c.who.Reaches(key.Namespace) }

func (c *call) visibleReport(report workspace.Report) workspace.Report {
	report = slices.DeleteFunc(report, func(r workspace.Result) bool { return c.stranger(r.Key) })
	for i, r := range report {
		report[i].Message = c.redact(r.Reason, r.Message)
	}
	return report
}

func (c *call) visibleEvents(events ...workspace.Event) []workspace.Event {
	events = slices.DeleteFunc(events, func(e workspace.Event) bool { return c.stranger(e.Key) })
	for i, e := range events {
		if e.Result != nil {
			events[i].Result, events[i].Message = new(*e.Result), c.redact(e.Result.Reason, e.Message)
			events[i].Result.Message = c.redact(e.Result.Reason, e.Result.Message)
		}
	}
	return events
}

// namespaces returns, sorted, those of the caller's that may hold objects of a kind.
func (s *Server) namespaces(c *call, kind string) ([]string, error) {
	names := slices.Clone(c.who.Namespaces)
	if slices.ContainsFunc(names, func(name string) bool { return strings.ContainsAny(name, "*?") }) {
		keys, err := s.engine.Keys(c.ctx, kind, "")
		if err != nil {
			return nil, err
		}
		names = nil
		for _, key := range slices.DeleteFunc(keys, c.stranger) {
			names = append(names, key.Namespace)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func (s *Server) listTenants(c *call) error {
	names, err := s.namespaces(c, manifest.KindWorkspace)
	return c.result(protocol.Page[string]{Items: nonNil(names)}, err)
}

func (s *Server) getGraph(c *call) error {
	namespaces := []string{c.query.Get("namespace")}
	var err error
	if namespaces[0] != "" {
		err = c.need(auth.WorkspacesRead, namespaces[0])
	} else if !c.who.Reaches("") {
		namespaces, err = s.namespaces(c, manifest.KindWorkspace)
	}
	if err != nil {
		return err
	}
	graph, err := s.engine.Graph(c.ctx)
	if err != nil {
		return err
	}
	nodes := []protocol.Node{}
	for _, namespace := range namespaces {
		set, err := s.engine.List(c.ctx, manifest.KindWorkspace, namespace, manifest.Selector{})
		if err != nil {
			return err
		}
		for _, ws := range set.Workspaces {
			c.presentStatus(ws)
			key := ws.Metadata.Key()
			parents := slices.DeleteFunc(slices.Clone(graph.Parents(key)), c.stranger)
			nodes = append(nodes, protocol.Node{Key: key, Labels: ws.Metadata.Labels, Parents: nonNil(parents), Status: ws.Status})
		}
	}
	return c.result(protocol.Graph{Nodes: nodes}, nil)
}
