package server

import (
	"github.com/nigari-dev/nigari/tofu/internal/register"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// listWorkers returns the route's handler, which keeps what it has read of the register.
func (s *Server) listWorkers() handler {
	known := register.New(s.engine.Store())
	return func(c *call) error {
		workers, err := known.Workers(c.ctx)
		return c.result(pageOf(c, workers, 1, func(w api.Worker) string { return w.Host + " " + w.ID }), err)
	}
}
