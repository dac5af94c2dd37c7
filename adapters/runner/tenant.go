package runner

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// soleTenant keeps a server that cannot isolate its runs to the first namespace that uses it.
// A nil one admits all.
type soleTenant struct {
	mu        sync.Mutex
	namespace string
}

// isolate configures a server's runs. It returns a soleTenant if they cannot be isolated,
// and the operator has not said that they need not be.
func (f machineFlags) isolate(ctx context.Context, o *nigari.Options, logger *slog.Logger, secrets ...string) (sole *soleTenant, err error) {
	if f.noIsolation {
		logger.Warn("runs are not isolated: a module can read the store, and every namespace's secrets")
	} else if why := nigari.CheckIsolation(ctx, o.Env); why != nil {
		logger.Warn("runs are not isolated, so only one namespace is served; --no-isolation serves all", "why", why)
		f.noIsolation, sole = true, &soleTenant{}
	}
	return sole, f.configure(ctx, o, secrets...)
}

func (s *soleTenant) admit(namespace string) error {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.namespace != "" && s.namespace != namespace {
		return fmt.Errorf("%w: runs cannot be isolated on this server, so it serves only one namespace; "+
			"its operator can install bubblewrap, or start it with --no-isolation", workspace.ErrRefused)
	}
	s.namespace = namespace
	return nil
}

// admitStored admits the namespace of each Workspace that the store has.
func (s *soleTenant) admitStored(ctx context.Context, e *workspace.Engine) error {
	if s == nil {
		return nil
	}
	set, err := e.List(ctx, manifest.KindWorkspace, "", manifest.Selector{})
	if err != nil {
		return err
	}
	for _, ws := range set.Workspaces {
		if err := s.admit(ws.Metadata.Namespace); err != nil {
			return err
		}
	}
	return nil
}
