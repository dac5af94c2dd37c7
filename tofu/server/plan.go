package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// keepAlive is well within the time for which proxies let a connection be silent.
const keepAlive = 15 * time.Second

// mayPlan checks what a plan needs beyond the route's permission.
func (s *Server) mayPlan(c *call, b *workspace.Bundle, upgrade bool) error {
	// What is unstored in one namespace reaches the others through its outputs, so all must allow it.
	var storedOnly error
	for _, ref := range b.Refs() {
		c.touch(ref, "")
		if denied := c.need(auth.PlanUnstored, ref.Namespace()); denied != nil {
			// A Secret is refused uncompared, or the answer would confirm a guess of its values.
			storedOnly = denied
			if upgrade || ref.Kind == manifest.KindSecret {
				return denied
			}
		}
	}
	if storedOnly == nil {
		c.workNeeds = auth.PlanUnstored
		if len(b.Set.Namespaces) == 0 {
			return nil
		}
	}
	if err := b.Set.Validate(); err != nil || len(b.Faults) > 0 {
		return s.engine.Check(c.ctx, b)
	}
	differences, err := s.engine.Compare(c.ctx, b)
	if _, faulty := errors.AsType[manifest.Errors](err); faulty && storedOnly != nil {
		return storedOnly // such as a module whose snapshot is not stored
	}
	for _, d := range differences {
		if d.Action != workspace.ActionNone && err == nil {
			// A Namespace says which of the server's own credentials a manifest may use.
			if err = storedOnly; err == nil && d.Kind == manifest.KindNamespace {
				err = c.need(auth.NamespacesWrite, d.Key.Name)
			}
		}
	}
	return err
}

func (s *Server) plan(c *call) error {
	r, o, err := c.readBundle()
	if err != nil {
		return err
	}
	b, err := s.selected(c, r, o.Selector)
	if err != nil {
		return err
	}
	if err := s.mayPlan(c, b, o.Upgrade); err != nil {
		return err
	}
	return c.streamPlans(func(caller workspace.Caller) (workspace.Report, error) {
		o.Caller = caller
		return s.engine.Plan(c.ctx, r.Bundle, o)
	})
}

func (s *Server) planDeletion(c *call) error {
	var r api.PlanDeletionRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	for _, key := range r.Keys {
		c.touch(workspaceRef(key), "")
		if err := errors.Join(checkRef(workspaceRef(key)), c.need(auth.Plan, key.Namespace)); err != nil {
			return err
		}
	}
	return c.streamPlans(func(caller workspace.Caller) (workspace.Report, error) {
		return s.engine.PlanDeletion(c.ctx, r.Keys, caller)
	})
}

// streamPlans answers with the progress of some plans, and then their report.
func (c *call) streamPlans(plan func(workspace.Caller) (workspace.Report, error)) (err error) {
	if err := c.auditRead(); err != nil {
		return err
	}
	type line = api.PlanLine
	lines, caller := make(chan line, 1024), c.caller()
	caller.Observe = func(e workspace.Event) {
		for _, e := range c.visibleEvents(e) {
			select {
			case lines <- line{Event: &e}:
			default: // progress is not worth holding a run's slot for a slow client
			}
		}
	}
	var report workspace.Report
	go func() {
		defer close(lines)
		report, err = plan(caller)
	}()

	encoder := json.NewEncoder(c.w)
	send := func(l line) {
		c.w.Header().Set("Content-Type", "application/x-ndjson")
		if encoder.Encode(l) == nil { // a client that is gone ends the context, and so the plan
			_ = c.w.flush()
		}
	}
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			send(line{})
		case l, more := <-lines:
			refusal := lostAccess(c.ctx)
			switch {
			case more:
				send(l)
				continue
			case cmp.Or(refusal, err) != nil && c.w.status == 0:
				return cmp.Or(refusal, err)
			case refusal != nil:
				c.w.refuse(line{Done: true, Problem: c.explain(refusal)})
			case err != nil:
				send(line{Done: true, Problem: c.explain(err)})
			default:
				send(line{Done: true, Report: c.visibleReport(report)})
			}
			return nil
		}
	}
}
