package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/httpstate"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

func (s *Server) listStateVersions(c *call) error {
	history, err := s.engine.StateHistory(c.ctx, c.key())
	versions := make([]api.StateVersion, len(history))
	for i, info := range history {
		versions[i] = api.StateVersion(info)
	}
	return c.result(pageOf(c, versions, -1, func(v api.StateVersion) string { return fmt.Sprintf("%019d", v.Version) }), err)
}

func (s *Server) pullState(c *call) error {
	doc, err := s.engine.PullState(c.ctx, c.key(), c.number("version"))
	if err != nil {
		return err
	}
	c.note("version " + c.r.PathValue("version"))
	if err := c.auditRead(); err != nil {
		return err
	}
	return c.write(http.StatusOK, jsonType, doc)
}

func (s *Server) pullFiles(c *call) error {
	archive, err := s.engine.PullFiles(c.ctx, c.key(), c.number("version"))
	if err != nil {
		return err
	}
	c.note("version " + c.r.PathValue("version"))
	if err := c.auditRead(); err != nil {
		return err
	}
	return c.write(http.StatusOK, "application/gzip", archive)
}

func (s *Server) pushState(c *call) error {
	doc, err := c.body(s.engine.Store().MaxSize())
	if err != nil {
		return err
	}
	c.note(fmt.Sprintf("force=%t", c.flag("force")))
	return c.done(s.engine.PushState(c.ctx, c.key(), doc, c.flag("force"), c.caller()))
}

func (s *Server) restoreState(c *call) error {
	c.note("version " + c.r.PathValue("version"))
	return c.done(s.engine.RestoreState(c.ctx, c.key(), c.number("version"), c.caller()))
}

// backend speaks OpenTofu's http backend protocol.
func (s *Server) backend(c *call) error {
	if c.route.ID == "unlockState" && c.r.ContentLength <= 0 {
		if err := c.need(auth.Unlock, c.key().Namespace); err != nil {
			return err
		}
	}
	httpstate.Serve(c.w, c.r, document{httpstate.Record(s.engine.Store(), s.engine.StateRecord(c.key()), c.who.Name), c})
	if c.w.status == 0 {
		c.w.WriteHeader(http.StatusOK)
	}
	return nil
}

// document audits a state's use, and tells the schedulers of it.
type document struct {
	httpstate.Document
	*call
}

func (d document) MaxSize() int64 { return d.server.engine.Store().MaxSize() }

func (d document) Read(ctx context.Context) ([]byte, error) {
	doc, err := d.Document.Read(ctx)
	if err == nil && doc != nil {
		err = d.auditRead()
	}
	return doc, d.public(err)
}

func (d document) Write(ctx context.Context, lockID string, doc []byte) error {
	return d.changed(ctx, lockID, d.Document.Write(ctx, lockID, doc))
}

func (d document) Lock(ctx context.Context, info state.LockInfo) error {
	return d.changed(ctx, info.ID, d.Document.Lock(ctx, info))
}

func (d document) Unlock(ctx context.Context, lockID string) error {
	return d.changed(ctx, lockID, d.Document.Unlock(ctx, lockID))
}

func (d document) changed(ctx context.Context, lockID string, err error) error {
	d.note("lock " + lockID)
	if err != nil {
		d.auditOrLog(access.Failed, "")
		return d.public(err)
	}
	d.auditChange()
	d.server.engine.Touch(ctx, d.key())
	return nil
}

// public keeps a store's own failures from a tenant, since the protocol sends every error's text.
func (d document) public(err error) error {
	if err == nil || errors.Is(err, state.ErrLockLost) || errors.Is(err, state.ErrConflict) {
		return err
	}
	if p := d.explain(err); p.Status >= http.StatusInternalServerError {
		return errors.New(p.Detail)
	}
	return err
}
