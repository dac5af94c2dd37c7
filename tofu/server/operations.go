package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// poll returns the progress of the path's operation. Another tenant's is like none at all.
func (s *Server) poll(c *call, cursor string) (*workspace.Progress, error) {
	id := c.r.PathValue("id")
	missing := problem(http.StatusNotFound, api.CodeNotFound, "there is no operation %s", id)
	progress, err := s.engine.Poll(c.ctx, id, cursor)
	if errors.Is(err, workspace.ErrNotFound) {
		return nil, missing
	} else if err != nil {
		return nil, err
	}
	if progress.By != c.who.Name && !c.who.Reaches("") && !slices.ContainsFunc(progress.Keys, func(key manifest.Key) bool { return !c.stranger(key) }) {
		return nil, missing
	}
	if progress.Done {
		s.followed.Delete(id)
	} else if _, known := s.followed.Swap(id, time.Now()); !known {
		s.forgetFollowers()
	}
	return progress, nil
}

func (s *Server) getOperation(c *call) error {
	deadline := time.Now().Add(time.Duration(c.number("wait")) * time.Second)
	for pause := 20 * time.Millisecond; ; pause = min(pause+pause/4, 500*time.Millisecond) {
		progress, err := s.poll(c, c.query.Get("cursor"))
		if err != nil {
			return err
		}
		if len(progress.Events) > 0 || progress.Done || time.Until(deadline) < pause {
			progress.Keys = slices.DeleteFunc(progress.Keys, c.stranger)
			progress.Events, progress.Report = c.visibleEvents(progress.Events...), c.visibleReport(progress.Report)
			return c.result(progress, nil)
		}
		select {
		case <-time.After(pause):
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
}

func (s *Server) withdrawOperation(c *call) error {
	progress, err := s.poll(c, "")
	if err != nil {
		return err
	}
	if progress.By != c.who.Name && slices.ContainsFunc(progress.Keys, c.stranger) {
		return c.need(auth.Cancel, "") // which names no other tenant
	}
	for _, key := range progress.Keys {
		c.touch(workspaceRef(key), "operation "+progress.ID)
		if err := c.need(auth.Cancel, key.Namespace); err != nil && progress.By != c.who.Name {
			return err
		}
	}
	return c.done(s.engine.Withdraw(c.ctx, progress.ID, c.caller()))
}

func (s *Server) answer(c *call) error {
	var r api.Answer
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	progress, err := s.poll(c, "")
	if err != nil {
		return err
	}
	c.touch(workspaceRef(r.Key), fmt.Sprintf("plan %s yes=%t", r.PlanID, r.Yes))
	if progress.By != c.who.Name || c.stranger(r.Key) {
		return problem(http.StatusForbidden, api.CodePermissionDenied, "only %s, who submitted the operation, can answer it", progress.By)
	}
	// A plan that needs approval was put only to a submitter who could give it. They must still.
	for _, event := range progress.Events {
		if q := event.Review; r.Yes && q != nil && q.Key == r.Key && q.Plan.ID == r.PlanID && q.Required != "" {
			if err := c.need(auth.Approve, r.Key.Namespace); err != nil {
				return err
			}
		}
	}
	return c.done(s.engine.Answer(c.ctx, r.Key, progress.ID, r.PlanID, r.Yes, c.caller()))
}
