package server

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/tofu/server/api"
)

// published holds the issuer's documents for a few seconds, since anyone may ask for them.
type published struct {
	mu        sync.Mutex
	documents *issuer.Documents
	err       error
	read      time.Time
}

func (s *Server) issuerDocuments(c *call) (*issuer.Documents, error) {
	p := &s.published
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > 5*time.Second {
		documents, err := issuer.Issuer{Store: s.engine.Store()}.Documents(c.ctx)
		if errors.Is(err, issuer.ErrNotSetUp) {
			err = problem(http.StatusNotFound, api.CodeNotFound, "%v", err)
		} else if err != nil {
			return nil, err
		}
		p.documents, p.err, p.read = documents, err, time.Now()
	}
	return p.documents, p.err
}

func (s *Server) getDiscovery(c *call) error {
	documents, err := s.issuerDocuments(c)
	if err != nil {
		return err
	}
	return c.write(http.StatusOK, jsonType, documents.Discovery)
}

func (s *Server) getKeys(c *call) error {
	documents, err := s.issuerDocuments(c)
	if err != nil {
		return err
	}
	return c.write(http.StatusOK, jsonType, documents.Keys)
}

func (s *Server) getIssuer(c *call) error { return c.result(s.issuerDocuments(c)) }
