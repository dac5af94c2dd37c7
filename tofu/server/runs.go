package server

import (
	"net/http"

	"github.com/nigari-dev/nigari/tofu/server/api"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func (s *Server) getPlan(c *call) error { return c.result(s.engine.Show(c.ctx, c.key())) }
func (s *Server) resume(c *call) error  { return c.done(s.engine.Resume(c.ctx, c.key(), c.caller())) }

func (s *Server) cancel(c *call) error {
	return c.done(s.engine.CancelRun(c.ctx, c.key(), c.query.Get("run"), c.caller()))
}

func (s *Server) reject(c *call) error {
	var r api.PlanDecision
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.note("plan " + r.PlanID)
	return c.done(s.engine.Reject(c.ctx, c.key(), r.PlanID, c.caller()))
}

func (s *Server) unlock(c *call) error {
	var r api.UnlockRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	c.note("lock " + r.LockID)
	return c.done(s.engine.Unlock(c.ctx, c.key(), r.LockID, c.caller()))
}

func (s *Server) suspend(c *call) error {
	var r api.SuspendRequest
	if err := c.decode(maxOrder, &r); err != nil {
		return err
	}
	if len(r.Reason) > 1000 {
		return invalid("the reason is longer than 1,000 bytes")
	}
	c.note(r.Reason)
	return c.done(s.engine.Suspend(c.ctx, c.key(), r.Reason, c.caller()))
}

func (s *Server) listRuns(c *call) error {
	limit := 0
	if c.query.Get("after") == "" {
		limit = int(c.number("limit")) + 1
	}
	runs, err := s.engine.Runs(c.ctx, c.key(), limit)
	for i, run := range runs {
		runs[i].Message, _ = c.confine(run.Reason, run.Message, nil)
	}
	return c.result(pageOf(c, runs, -1, func(r workspace.Run) string { return r.ID }), err)
}

func (s *Server) getRun(c *call) error {
	run, err := s.engine.Run(c.ctx, c.key(), c.r.PathValue("id"))
	if err == nil {
		run.Message, _ = c.confine(run.Reason, run.Message, nil)
	}
	return c.result(run, err)
}

func (s *Server) getLog(c *call) error {
	id := c.r.PathValue("id")
	if id == api.LatestRun {
		runs, err := s.engine.Runs(c.ctx, c.key(), 1)
		id = ""
		if err != nil {
			return err
		} else if len(runs) > 0 {
			id = runs[0].ID
		}
	}
	c.w.Header().Set("Content-Type", plainText)
	c.w.Header().Set(api.RunHeader, id)
	log := &logWriter{w: c.w, skip: c.number("offset")}
	follow := c.flag("follow")
	if follow && id != "" {
		// A run may be silent for long, so the answer begins as soon as the run is known.
		if _, err := s.engine.Run(c.ctx, c.key(), id); err != nil {
			return err
		}
		c.w.WriteHeader(http.StatusOK)
		if err := c.w.flush(); err != nil {
			return err
		}
	}
	if err := s.engine.Log(c.ctx, c.key(), id, log, follow); err != nil {
		return err
	}
	if c.w.status == 0 {
		c.w.WriteHeader(http.StatusOK)
	}
	return nil
}

// logWriter sends at once what follows the bytes to skip.
type logWriter struct {
	w    *pacedWriter
	skip int64
}

func (l *logWriter) Write(p []byte) (int, error) {
	skipped := min(l.skip, int64(len(p)))
	l.skip -= skipped
	if _, err := l.w.Write(p[skipped:]); err != nil {
		return 0, err
	}
	return len(p), l.w.flush()
}
