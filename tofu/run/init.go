package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
	"github.com/nigari-dev/nigari/tofu/run/internal/tofurc"
)

// initialise gives the module its providers and child modules.
func (r *Run) initialise(ctx context.Context) error {
	if err := r.reuseOrInstall(ctx); err != nil {
		return err
	}
	return r.addBuiltin()
}

// reuseOrInstall takes the result of an earlier init with the same inputs, or else runs one.
func (r *Run) reuseOrInstall(ctx context.Context) error {
	p, err := r.pins()
	if err != nil {
		return err
	}
	c := r.cache()
	if c == nil || r.stored.encrypted { // which hides the providers that it needs
		return r.install(ctx, p, c)
	}
	key, err := r.setupKey(p)
	if err != nil {
		return err
	}
	if r.reuse(c, key) {
		return nil
	}
	// The first of many runs does the work, and the others wait for it, unless
	// its result is unlikely to serve them.
	if !r.spec.Upgrade && !initcache.CallsFloating(r.spec.Module.Declared) {
		turn := flock.New(c.SetupPath(key) + ".lock")
		defer turn.Close()
		if err = os.MkdirAll(filepath.Dir(turn.Path()), 0o700); err == nil {
			err = r.dir.await(ctx, "another run's init", turn.TryLock)
		}
		if ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		}
		if r.reuse(c, key) {
			return nil
		}
	}
	if err := r.install(ctx, p, c); err != nil {
		return err
	}
	if err := r.share(c, key, p); err != nil {
		r.dir.runner.o.Logger.Warn("cannot cache the result of init", "error", err)
	}
	return nil
}

// reinitialise replaces a reused init that turned out not to fit, as when a
// variable chooses a child module.
func (r *Run) reinitialise(ctx context.Context) error {
	p, err := r.pins()
	if err != nil {
		return err
	}
	r.reused = false
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	if err := disk.RemoveTree(filepath.Join(r.moduleDir, disk.DataDir)); err != nil {
		return err
	}
	if err := r.install(ctx, p, r.cache()); err != nil {
		return err
	}
	return r.addBuiltin()
}

func needsInit(err error) bool {
	return slices.ContainsFunc([]string{
		"Module not installed", "Module source has changed", "Module version requirements have changed",
		"Inconsistent dependency lock file", "Required plugins are not installed", "Backend initialization required", "unavailable provider",
	}, func(words string) bool { return strings.Contains(err.Error(), words) })
}

func (r *Run) pins() (*lockfile.Pins, error) {
	own, err := disk.ReadWithin(r.spec.Module.Root, filepath.Join(filepath.FromSlash(r.spec.Module.Dir), lockfile.Name))
	if err != nil {
		return nil, err
	}
	if r.spec.FixedLockFile != nil {
		own = r.spec.FixedLockFile
	}
	own = r.withoutBuiltin(own)
	if r.spec.Upgrade {
		return lockfile.NewPins(own, nil)
	}
	return lockfile.NewPins(own, r.withoutBuiltin(r.spec.LockFile))
}

// install runs init. With a cache, it takes providers from there and adds new ones.
func (r *Run) install(ctx context.Context, p *lockfile.Pins, c *initcache.Cache) error {
	env := r.tofu.Env
	defer func() { r.tofu.Env = env }()
	r.tofu.Env = slices.Concat(env, r.builtinInitEnv())
	if c != nil {
		c.Trim()
		r.tofu.Env = append(r.tofu.Env, "TF_PLUGIN_CACHE_DIR="+r.dir.path(pluginDir), "TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE=1")
	}
	init := func() error { return r.tofu.Init(ctx, cli.InitOptions{}) }
	var locked []lockfile.Entry
	for again := true; again; {
		file := p.File()
		if c != nil {
			file = c.Completed(file)
		}
		locked, _ = lockfile.Parse(file)
		err := r.writeLockFile(file)
		if err == nil && c != nil {
			err = c.Offer(r.dir.path(pluginDir), locked)
		}
		if err != nil {
			return err
		}
		if again, err = r.attempt(func() error { return r.withAccess(init) }, p.Loosen); err != nil && !again {
			return err
		}
	}

	if err := r.checkDataDir(); err != nil {
		return err
	}
	s, err := initcache.ReadSetup(r.moduleDir, r.spec.Module.Declared)
	if err != nil {
		return fmt.Errorf("read the result of init: %w", err)
	}
	s.Release, _ = r.tofu.Release(ctx) // init has told it, unless the binary is none that the plan could use
	r.setup = s
	if c == nil {
		return nil
	}
	if err := r.collect(c, s, locked); err != nil {
		return fmt.Errorf("cache the providers: %w", err)
	}
	c.RenewSetup(s)
	return r.writeLockFile(s.LockFile)
}

func (r *Run) writeLockFile(data []byte) error {
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	if len(data) == 0 {
		return disk.RemoveFile(filepath.Join(r.moduleDir, lockfile.Name))
	}
	return disk.WriteFile(filepath.Join(r.moduleDir, lockfile.Name), data)
}

// cache returns the part of the cache for the run's way of installing providers,
// or nil if it is to share nothing.
func (r *Run) cache() *initcache.Cache {
	o := r.dir.runner.o
	if !r.mayShareInit() {
		return nil
	}
	// An init can be made to download anything under any name, so no other tenant may trust it.
	if o.Isolate {
		return &initcache.Cache{Dir: filepath.Join(o.CacheDir, "init", disk.HashOf(runtime.GOARCH, r.config.Text, r.dir.tenant))}
	}
	return &initcache.Cache{Dir: filepath.Join(o.CacheDir, "init", disk.HashOf(runtime.GOOS, runtime.GOARCH, tofurc.Read(r.tofu.Env).Text))}
}
