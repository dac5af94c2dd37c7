package running

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/runidentity"
)

// identified is a session that can be given a run's identity.
type identified interface {
	SetIdentityEnv(env map[string]string)
	WriteIdentityFiles(files map[string]string) error
}

// identity is what a planner knows of its run's own identity.
type identity struct {
	// dry is the phase of a plan that stores nothing, whatever is asked for.
	dry    runidentity.Phase
	commit string
	// held is nil if no Provider has an identity.
	held *runidentity.Credentials
	stop func()
}

// signIn gets the identities of the Workspace's Providers, and returns env with their secret variables. Its error is a blocker.
func (p *planner) signIn(ctx context.Context, runID string, purpose driver.Purpose, env map[string]string) (map[string]string, error) {
	identities := map[string]*manifest.Identity{}
	var err error
	for _, provider := range p.Inputs.Providers {
		if i := provider.SignIn; i != nil {
			identities[provider.Name] = i
			if i.Vault != nil && !p.runner.Catalog.AllowsURL(p.Rules, strings.TrimSuffix(i.Vault.Address, "/")) {
				err = catalog.ErrNotAllowed
			}
		}
	}
	site, able := p.site.(interface{ IdentityDir() string })
	switch {
	case len(identities) == 0:
		return env, nil
	case !able || p.runner.Issuer == nil:
		err = errors.New("this engine has no issuer, or its executor takes no identity")
	case err == nil:
		p.identity.held, err = runidentity.Issue(ctx, runidentity.Run{
			Workspace: p.Key, Phase: cmp.Or(p.identity.dry, runidentity.Phase(purpose)), ID: runID, Commit: p.identity.commit, Pool: p.Spec.Pool,
			Dir: site.IdentityDir(), Sign: p.runner.Issuer.Token,
		}, identities)
	}
	if err != nil {
		return nil, records.Blockerf(manifest.ReasonCredentialsUnavailable, "the run has no identity: %v", err)
	}
	all := maps.Clone(p.identity.held.Secrets)
	maps.Copy(all, env)
	return all, nil
}

// keepIdentity hands a session the identity that is held, and renews that until [planner.dropIdentity].
func (p *planner) keepIdentity(ctx context.Context, session driver.Session) error {
	p.dropIdentity()
	s, able := session.(identified)
	held := p.identity.held
	if held == nil || !able {
		return nil
	}
	// An interrupted apply still needs its credentials, to finish what it has begun.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		held.Keep(ctx, s.WriteIdentityFiles, func(err error) {
			p.db.Logger.Warn("a run's identity was not renewed", "workspace", p.Key, "error", err)
		})
	})
	p.identity.stop = func() { cancel(); renewing.Wait() }
	s.SetIdentityEnv(held.Env)
	return s.WriteIdentityFiles(held.Files)
}

func (p *planner) dropIdentity() {
	if p.identity.stop != nil {
		p.identity.stop()
	}
}
