package run

import (
	"errors"
	"os"
	"slices"

	"github.com/nigari-dev/nigari/internal/cliconfig"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// withAccess calls init with the credentials for downloads in the run's environment. They are
// gone before any provider or provisioner runs.
func (r *Run) withAccess(init func() error) error {
	dir, env := r.dir.path(accessDir), r.tofu.Env
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	added, err := r.spec.Module.InitEnv(dir, env)
	if err == nil {
		r.tofu.Env = slices.Concat(r.loginTokens(), env, added)
		err = init()
		r.tofu.Env = env
	}
	return errors.Join(err, disk.RemoveTree(dir))
}

// loginTokens stand in for the file of `tofu login`, which an isolated run cannot see.
func (r *Run) loginTokens() (env []string) {
	if o := r.dir.runner.o; o.Isolate {
		if config, err := cliconfig.Load(o.Env, "."); err == nil { // OpenTofu reports what is wrong with it
			for host, token := range config.Tokens {
				r.mask.Add(token)
				env = append(env, cliconfig.TokenVariable(host)+"="+token)
			}
		}
	}
	return env
}
