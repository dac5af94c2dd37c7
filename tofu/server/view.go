package server

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// reader is the engine, or its view.
type reader interface {
	Keys(ctx context.Context, kind, namespace string) ([]manifest.Key, error)
	Page(ctx context.Context, kind, namespace string, selector manifest.Selector, after string, limit int) (*manifest.Set, string, error)
	Graph(ctx context.Context) (*dag.Graph[manifest.Key], error)
	Find(ctx context.Context, q workspace.Query, caller workspace.Caller) (*workspace.Found, error)
	RunsSince(ctx context.Context, q workspace.RunQuery, caller workspace.Caller) ([]workspace.Run, error)
}

// viewOperations are those that the engine's view can answer.
var viewOperations = map[string]bool{
	"getGraph": true, "listWorkspaces": true, "listAllWorkspaces": true, "listTenants": true, "find": true, "listAllRuns": true,
}

// chooseReader gives the view to a caller who accepts an answer that may lag. For the graph, which reads
// every Workspace of every tenant, that is the default. Who may see what is never taken from the view.
func (c *call) chooseReader() error {
	c.reader = c.server.engine
	wish := strings.ToLower(c.r.Header.Get("Cache-Control"))
	mayLag := strings.Contains(wish, "max-stale") || c.route.ID == "getGraph" && !strings.Contains(wish, "no-cache")
	if !mayLag || !viewOperations[c.route.ID] {
		return nil
	}
	view, err := c.server.engine.View(c.ctx)
	if err == nil {
		c.reader = view
	}
	return err
}

// checksOwnAccess is true of the one call that is open for hours and says nothing meanwhile. To read
// its token every second would cost more than all the rest of an idle server.
func (c *call) checksOwnAccess() bool {
	return c.route.ID == "followChanges" && c.server.builtin != nil
}

// followChanges tells a page when to ask again. The caller is authenticated again before each change that
// it is told of, and a revocation counts as one. It is once more soon after, when no cache can hide that.
func (s *Server) followChanges(c *call) error {
	ctx, cancel := context.WithCancel(c.ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	changes, failed := make(chan struct{}, 1), make(chan error, 1)
	wg.Go(func() {
		failed <- s.engine.FollowView(ctx, c.caller(), func() error {
			select {
			case changes <- struct{}{}:
			default:
			}
			return nil
		})
	})
	who := c.who
	if !c.cookieEnds.IsZero() && (who.Expires.IsZero() || c.cookieEnds.Before(who.Expires)) {
		who.Expires = c.cookieEnds
	}
	var expired <-chan time.Time
	if !who.Expires.IsZero() {
		expired = time.After(time.Until(who.Expires))
	}
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	var settled <-chan time.Time
	for {
		var line struct {
			Changed bool `json:"changed,omitempty"`
		}
		doubted := true
		select {
		case <-changes:
			line.Changed, settled = true, time.After(recheckInterval+recheckInterval/10)
		case <-settled:
		case <-ticker.C:
			doubted = false
		case <-expired:
			return nil
		case err := <-failed:
			if c.w.status != 0 { // the page asks again, and is told why then
				return nil
			}
			return err
		}
		if doubted && c.w.status != 0 && c.checksOwnAccess() && s.builtin.Recheck(ctx, who) != nil {
			return nil // as above
		}
		if c.w.status == 0 {
			c.w.Header().Set("Content-Type", "application/x-ndjson")
			c.w.Header().Set("X-Accel-Buffering", "no")
			c.w.WriteHeader(http.StatusOK)
		}
		if json.NewEncoder(c.w).Encode(line) == nil { // a client that is gone ends the context
			_ = c.w.flush()
		}
	}
}
