package server

import (
	"net/http"

	"github.com/nigari-dev/nigari/tofu/server/api"
)

// maxDelivery is what GitHub sends at most.
const maxDelivery = 25 << 20

func (s *Server) following() error {
	if s.options.Repositories == nil {
		return problem(http.StatusNotFound, api.CodeNotFound, "this server follows no repositories")
	}
	return nil
}

func (s *Server) sync(c *call) error {
	if err := s.following(); err != nil {
		return err
	}
	number, err := s.engine.RequestSync(c.ctx, c.key(), c.caller())
	return c.result(api.SyncRequest{Number: number}, err)
}

// webhook reads its body before it knows the sender, so few are read at a time.
func (s *Server) webhook(c *call) error {
	if err := s.following(); err != nil {
		return err
	}
	select {
	case s.deliveries <- struct{}{}:
		defer func() { <-s.deliveries }()
	case <-c.ctx.Done():
		return c.ctx.Err()
	}
	body, err := c.body(maxDelivery)
	if err != nil {
		return err
	}
	return c.done(s.options.Repositories.Webhook(c.ctx, c.key(), c.r.Header, body))
}

func (s *Server) getPullRequestPlan(c *call) error {
	if err := s.following(); err != nil {
		return err
	}
	plan, err := s.options.Repositories.PullRequestPlan(c.ctx, c.key(), int(c.number("number")))
	if err == nil {
		plan.Report = nonNil(c.visibleReport(plan.Report))
	}
	return c.result(plan, err)
}
