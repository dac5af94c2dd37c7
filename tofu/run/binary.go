package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// binary returns the first that meets the constraint of: the one that was
// named, the one in PATH, and the one that Find offers.
func (r *Runner) binary(ctx context.Context, constraint string) (string, error) {
	var wanted version.Constraints
	if constraint != "" {
		var err error
		if wanted, err = version.NewConstraint(constraint); err != nil {
			return "", fmt.Errorf("OpenTofu version %q is not a constraint such as \"~> 1.11\"", constraint)
		}
	}
	path, problem := r.suitable(ctx, r.o.Binary, wanted)
	if problem == nil {
		return path, nil
	}
	if r.o.Binary != "" {
		if errors.Is(problem, cli.ErrNotInstalled) {
			return "", problem
		}
		if path, err := r.suitable(ctx, "", wanted); err == nil {
			return path, nil
		}
	}
	if r.o.Find == nil {
		return "", problem
	}
	path, err := r.o.Find(ctx, constraint)
	if err != nil {
		return "", fmt.Errorf("%w; finding another: %w", problem, err)
	}
	return r.suitable(ctx, path, wanted)
}

func (r *Runner) suitable(ctx context.Context, name string, wanted version.Constraints) (string, error) {
	path, err := (&cli.Tofu{Binary: name, Env: r.o.Env}).Find()
	if err != nil || wanted == nil {
		return path, err
	}
	text, err := r.version(ctx, path)
	if err != nil {
		return "", err
	}
	if v, err := version.NewVersion(text); err != nil || !wanted.Check(v) {
		return "", fmt.Errorf("%s is version %s, which does not meet %q; install one that does "+
			"(https://opentofu.org/docs/intro/install/), or change the constraint", path, text, wanted)
	}
	return path, nil
}

// version asks each binary once, and shares the answer through the cache.
func (r *Runner) version(ctx context.Context, path string) (string, error) {
	id, err := identity(path)
	if err != nil {
		return "", err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if text, ok := r.versions[id]; ok {
		return text, nil
	}
	file := filepath.Join(r.o.CacheDir, "versions", id)
	if r.o.CacheDir != "" {
		if text, _ := os.ReadFile(file); len(text) > 0 {
			r.versions[id] = string(text)
			return string(text), nil
		}
	}
	env := append(Environ(r.o.Env, true), "CHECKPOINT_DISABLE=1")
	text, err := (&cli.Tofu{Binary: path, Dir: filepath.Dir(path), Env: env}).Version(ctx)
	if err != nil {
		return "", err
	}
	r.versions[id] = text
	if r.o.CacheDir != "" {
		if err := disk.ReplaceFile(file, []byte(strings.TrimSpace(text))); err != nil {
			r.o.Logger.Warn("cannot cache OpenTofu's version", "error", err)
		}
	}
	return text, nil
}

// identity changes when the binary at path does.
func identity(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return disk.HashOf(path, info.Size(), info.ModTime().UnixNano()), nil
}
