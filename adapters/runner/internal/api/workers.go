package api

import (
	"github.com/nigari-dev/nigari/adapters/runner/internal/cluster"
	"github.com/nigari-dev/nigari/adapters/runner/internal/protocol"
)

// listWorkers returns the route's handler, which keeps what it has read of the register.
func (s *Server) listWorkers() handler {
	register := cluster.NewRegister(s.engine.Store())
	return func(c *call) error {
		workers, err := register.Workers(c.ctx)
		return c.result(pageOf(c, workers, 1, func(w protocol.Worker) string { return w.Host + " " + w.ID }), err)
	}
}
