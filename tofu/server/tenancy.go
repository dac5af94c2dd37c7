package server

import (
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// permission returns the one for a verb and a kind, such as "secrets:write".
func permission(kind, verb string) auth.Permission {
	switch kind {
	case manifest.KindNotification:
		kind = manifest.KindWorkspace
	case manifest.KindRepository: // its merges approve and destroy, so it is as much an admin's as the rules are
		kind = manifest.KindNamespace
	}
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

// confine returns a message and its details without the Workspaces that the caller does not reach.
func (c *call) confine(reason manifest.Reason, message string, details *manifest.Details) (string, *manifest.Details) {
	if details != nil {
		visible := *details
		visible.Related = slices.DeleteFunc(slices.Clone(details.Related), c.stranger)
		return message, &visible
	}
	// Until a Workspace is next reconciled, these messages may be the first release's, which named any tenant's relatives.
	switch {
	case c.who.Reaches(""):
	case reason == manifest.ReasonWaitingForDependents:
		message = "its deletion waits for those that depend on it"
	case reason == manifest.ReasonDependencyCycle:
		message = "it depends on itself"
	}
	return message, nil
}

// presentStatus adds to a status what only the scheduler knows, and hides what the caller may not.
func (c *call) presentStatus(ws *manifest.Workspace) {
	s := &ws.Status
	if scheduler := c.server.options.Scheduler; scheduler != nil && s.Lock == nil { // or it runs on another replica
		s.Queued = scheduler.Behind(ws.Metadata.Key())
	}
	for i, condition := range s.Conditions {
		s.Conditions[i].Message, s.Conditions[i].Details = c.confine(condition.Reason, condition.Message, condition.Details)
	}
}

func (c *call) stranger(key manifest.Key) bool { return !c.who.Reaches(key.Namespace) }

func (c *call) visibleReport(report workspace.Report) workspace.Report {
	report = slices.DeleteFunc(report, func(r workspace.Result) bool { return c.stranger(r.Key) })
	for i, r := range report {
		report[i].Message, report[i].Details = c.confine(r.Reason, r.Message, r.Details)
	}
	return report
}

func (c *call) visibleEvents(events ...workspace.Event) []workspace.Event {
	events = slices.DeleteFunc(events, func(e workspace.Event) bool { return c.stranger(e.Key) })
	for i, e := range events {
		if e.Result != nil {
			result := *e.Result
			result.Message, result.Details = c.confine(result.Reason, result.Message, result.Details)
			events[i].Result = &result
		}
	}
	return events
}

// namespaces returns, sorted, those of the caller's that may hold objects of a kind.
func (s *Server) namespaces(c *call, kind string) ([]string, error) {
	names := slices.Clone(c.who.Namespaces)
	if slices.ContainsFunc(names, func(name string) bool { return strings.ContainsAny(name, "*?") }) {
		keys, err := c.reader.Keys(c.ctx, kind, "")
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
	return c.result(api.Page[string]{Items: nonNil(names)}, err)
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
	graph, err := c.reader.Graph(c.ctx)
	if err != nil {
		return err
	}
	nodes := []api.Node{}
	for _, namespace := range namespaces {
		set, _, err := c.reader.Page(c.ctx, manifest.KindWorkspace, namespace, manifest.Selector{}, "", 0)
		if err != nil {
			return err
		}
		for _, ws := range set.Workspaces {
			c.presentStatus(ws)
			key := ws.Metadata.Key()
			parents := slices.DeleteFunc(slices.Clone(graph.Parents(key)), c.stranger)
			nodes = append(nodes, api.Node{Key: key, Labels: ws.Metadata.Labels, Parents: nonNil(parents), Status: ws.Status, Suspend: ws.Spec.Suspend})
		}
	}
	return c.result(api.Graph{Nodes: nodes}, nil)
}
