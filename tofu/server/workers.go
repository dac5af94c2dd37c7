package server

import (
	"github.com/nigari-dev/nigari/internal/protocol"
	"github.com/nigari-dev/nigari/internal/register"
)

// listWorkers returns the route's handler, which keeps what it has read of the register.
func (s *Server) listWorkers() handler {
	known := register.New(s.engine.Store())
	return func(c *call) error {
		workers, err := known.Workers(c.ctx)
		return c.result(pageOf(c, workers, 1, func(w protocol.Worker) string { return w.Host + " " + w.ID }), err)
	}
}
