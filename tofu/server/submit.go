package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/mount"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (s *Server) submit(c *call, work workspace.Work) error { return c.accepted(s.enqueue(c, work)) }

func (s *Server) enqueue(c *call, work workspace.Work) (*workspace.Operation, error) {
	caller := c.caller()
	if work.Approve == nil { // a destroy that waits was allowed when it was asked for
		caller.MayDelete = c.checkDeletion
	}
	// A client that hangs up must not leave half a bundle stored.
	return s.engine.Submit(context.WithoutCancel(c.ctx), work, caller)
}

// accepted answers 202, unless there is an error.
func (c *call) accepted(op *workspace.Operation, err error) error {
	if err != nil {
		return err
	}
	c.auditOrLog(access.Succeeded, "operation "+op.ID)
	op.Keys = slices.DeleteFunc(op.Keys, c.stranger)
	c.w.Header().Set("Location", mount.Prefix(c.r)+api.Prefix+"/operations/"+op.ID)
	return c.reply(http.StatusAccepted, op)
}

// readBundle reads the body of apply or plan, and checks the route's permission in each of its namespaces.
func (c *call) readBundle() (r api.ApplyRequest, o workspace.ApplyOptions, err error) {
	if err := c.decode(maxBundle, &r); err != nil {
		return r, o, err
	}
	if r.Bundle == nil || r.Bundle.Set == nil {
		return r, o, invalid("the body has no bundle")
	}
	r.Bundle.Faults = slices.DeleteFunc(r.Faults, func(fault *manifest.Error) bool { return fault == nil })
	o = workspace.ApplyOptions{Caller: c.caller(), Prune: r.Prune, PruneOnly: r.PruneOnly, Replan: r.Refresh, NoDependents: r.NoDependents, PlanOptions: r.PlanOptions}
	if o.Selector, err = c.selector(r.Selector); err != nil {
		return r, o, err
	}
	for _, ref := range r.Bundle.Refs() {
		if err := c.need(c.route.Permission, ref.Namespace()); err != nil {
			c.touch(ref, "")
			return r, o, err
		}
		if checkRef(ref) != nil { // which the engine reports with its line
			continue
		}
		if err := c.server.options.Admit(ref.Namespace()); err != nil {
			return r, o, err
		}
	}
	return r, o, nil
}

// selected returns the objects of a request that are to be stored or planned. It drops from the
// request those of other kinds than Workspace that are not, so that the engine cannot select more.
func (s *Server) selected(c *call, r api.ApplyRequest, selector manifest.Selector) (*workspace.Bundle, error) {
	b, err := s.engine.Select(c.ctx, r.Bundle, selector)
	if err != nil {
		return nil, err
	}
	set := *b.Set
	set.Workspaces = r.Bundle.Set.Workspaces // pruning has to know them all
	r.Bundle.Set = &set
	return b, nil
}

func (s *Server) apply(c *call) error {
	r, o, err := c.readBundle()
	if err != nil {
		return err
	}
	b, err := s.selected(c, r, o.Selector)
	if err != nil {
		return err
	}
	for _, ref := range b.Refs() {
		if err := c.need(permission(ref.Kind, "write"), ref.Namespace()); err != nil {
			c.subjects = nil
			c.touch(ref, "")
			return err
		}
		c.touch(ref, "")
	}
	if r.Approvals != nil {
		o.Approvals = map[manifest.Key]workspace.Approval{}
	}
	for _, approval := range r.Approvals {
		c.touch(workspaceRef(approval.Key), "approve plan "+approval.PlanID)
		if err := c.need(auth.Approve, approval.Key.Namespace); err != nil {
			return err
		}
		o.Approvals[approval.Key] = approval.Approval
	}
	if !c.flag("dryRun") {
		return s.submit(c, workspace.Work{Apply: &workspace.ApplyWork{Bundle: r.Bundle, ApplyOptions: o}, Interactive: r.Interactive})
	}
	differences, err := s.engine.Compare(c.ctx, b)
	if err == nil && len(b.Set.Secrets) > 0 { // it confirms a guess of a value
		err = c.audit(access.Succeeded, "dry run")
	}
	return c.result(api.Page[workspace.Difference]{Items: nonNil(differences)}, err)
}

func (s *Server) refresh(c *call) error {
	var r api.RefreshRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	if len(r.Keys) == 0 {
		return invalid("keys names no Workspace")
	}
	for _, key := range r.Keys {
		c.touch(workspaceRef(key), "")
		if err := errors.Join(checkRef(workspaceRef(key)), c.need(auth.Plan, key.Namespace)); err != nil {
			return err
		}
		if denied := c.need(auth.Run, key.Namespace); denied != nil {
			if ws, err := s.engine.Get(c.ctx, key); err != nil {
				return err
			} else if ws.Spec.Refresh.Mode == manifest.RefreshApply {
				return denied
			}
		}
	}
	return s.submit(c, workspace.Work{Refresh: r.Keys, NoDependents: r.NoDependents, Full: r.Full})
}

func (s *Server) delete(c *call) error {
	var r api.DeleteRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	if len(r.Refs) == 0 {
		return invalid("refs names no object")
	}
	return s.submitDeletion(c, workspace.Work{Delete: r.Refs, Interactive: r.Interactive, Confirmed: r.Confirmed})
}

func (s *Server) submitDeletion(c *call, work workspace.Work) error {
	for _, ref := range work.Delete {
		if err := checkRef(ref); err != nil {
			return err
		}
		if err := c.need(permission(ref.Kind, "delete"), ref.Namespace()); err != nil {
			c.touch(ref, "")
			return err
		}
	}
	if !c.flag("dryRun") {
		return s.submit(c, work)
	}
	deletions, err := s.engine.Deletions(c.ctx, work.Delete)
	deletions = slices.DeleteFunc(deletions, func(d workspace.Deletion) bool { return !c.who.Reaches(d.Namespace()) })
	for _, d := range deletions {
		if err := c.checkDeletion(d); err != nil {
			return err
		}
	}
	return c.result(api.Page[workspace.Deletion]{Items: nonNil(deletions)}, err)
}

// checkDeletion is asked by the engine, so that the policy that is judged is the one it read.
func (c *call) checkDeletion(d workspace.Deletion) error {
	if d.Resumed { // on the authority of whoever asked for it
		return nil
	}
	err := c.need(permission(d.Kind, "delete"), d.Namespace())
	if err == nil && d.Policy == manifest.DeletionDestroy {
		err = c.need(auth.Destroy, d.Key.Namespace)
	}
	if err == nil && c.mayDelete != nil {
		err = c.mayDelete(d)
	}
	if err != nil {
		c.subjects = nil
	}
	c.touch(d.Ref, strings.TrimSpace("delete "+string(d.Policy)))
	return err
}

func (s *Server) approve(c *call) error {
	var r api.PlanDecision
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.note("plan " + r.PlanID)
	return s.submit(c, workspace.Work{Approve: &workspace.ApproveWork{Key: c.key(), PlanID: r.PlanID}})
}

func (s *Server) startRun(c *call) error {
	var r api.RunRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.note(strings.Join(slices.Concat(r.Targets, r.Replace), " "))
	request := workspace.Request{Asked: true, Replan: r.Replan, PlanOptions: r.PlanOptions}
	return s.submit(c, workspace.Work{Reconcile: &workspace.ReconcileWork{Key: c.key(), Request: request}})
}
