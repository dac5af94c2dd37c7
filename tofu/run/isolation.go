package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// CheckIsolation returns nil if [Options.Isolate] works on this machine with that
// environment, or else why not. It finds out by starting a sandbox.
func CheckIsolation(ctx context.Context, env []string) error {
	sandbox, err := child.NewSandbox(env, child.View{})
	if err != nil {
		return err
	}
	var said strings.Builder
	cmd := exec.Command("/bin/sh", "-c", ":")
	cmd.Dir, cmd.Stderr = "/", &said
	if err := child.Run(ctx, cmd, child.Options{Sandbox: sandbox}); err != nil {
		if said.Len() > 0 {
			err = errors.New(strings.TrimSpace(said.String()))
		}
		return fmt.Errorf("bubblewrap does not work here (it needs user namespaces, which containers often deny): %w", err)
	}
	return nil
}

// isolate gives the run its sandbox, if it is to have one. The files by which it
// is supervised and rescued stay outside.
func (r *Run) isolate() error {
	d, o := r.dir, r.dir.runner.o
	if !o.Isolate {
		return nil
	}
	view := child.View{
		ReadOnly: slices.Concat([]string{r.tofu.Binary, d.path(varsFile), d.path(binDir), d.IdentityDir()}, r.config.Paths(), o.Expose),
		Writable: []string{d.path(r.layout.tree), d.path(pluginDir), d.path(planFile), d.path(homeDir), r.sockets},
		Hidden:   append([]string{o.Dir}, o.Hide...),
		Temp:     d.path(tempDir),
	}
	if r.layout.link != "" {
		view.Links = map[string]string{d.path(formerTree): d.path(r.layout.link)}
	}
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		view.ReadOnly = append(view.ReadOnly, filepath.SplitList(environ.Get(o.Env, name))...)
	}
	if o.CacheDir != "" {
		view.Hidden = append(view.Hidden, o.CacheDir)
	}
	dirs := []string{d.path(binDir), d.path(pluginDir), d.path(homeDir), d.path(tempDir)}
	if c := r.cache(); c != nil {
		dirs, view.ReadOnly = append(dirs, c.PackagePath("")), append(view.ReadOnly, c.PackagePath(""))
	}
	err := disk.WriteFile(d.path(planFile), nil)
	for _, dir := range dirs {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	if err == nil {
		r.sandbox, err = child.NewSandbox(o.Env, view)
	}
	return err
}
