package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/run"
)

func (a *setup) tofu(binary string) *cli.Tofu {
	return &cli.Tofu{Binary: binary, Env: append(run.Environ(a.Process.Env, true), "CHECKPOINT_DISABLE=1")}
}

func (a *setup) examineTofu(ctx context.Context) []finding {
	const install = "install OpenTofu (https://opentofu.org/docs/intro/install/), or name a binary with --tofu"
	s, tofu := a.Settings, a.tofu(a.Settings.Tofu)
	path, err := tofu.Find()
	switch {
	case err != nil && s.Tofu != "":
		return []finding{{broken, "OpenTofu", s.Tofu + " is no program here", "correct --tofu or NIGARI_TOFU"}}
	case err != nil && s.TofuMirror == session.NoTofuMirror:
		return []finding{{broken, "OpenTofu", "there is no tofu on PATH, and --tofu-mirror is off", install}}
	case err != nil:
		return []finding{{doubtful, "OpenTofu", "there is no tofu on PATH, so runs use one that nigari downloads", "to do without the download, " + install}}
	}
	have, err := tofu.Release(ctx)
	if err != nil {
		return []finding{{broken, "OpenTofu", fmt.Sprintf("%s does not tell its version: %v", path, err), install}}
	}
	if err := have.Check(); err != nil {
		return []finding{{broken, "OpenTofu", fmt.Sprintf("%s: %v", path, err), install}}
	}
	findings := []finding{{sound, "OpenTofu", strings.TrimPrefix(have.String(), "OpenTofu ") + " at " + path, ""}}
	if config := a.Getenv("TF_CLI_CONFIG_FILE"); config != "" {
		if _, err := os.Stat(config); err != nil {
			findings = append(findings, finding{broken, "OpenTofu", err.Error(), "correct or unset TF_CLI_CONFIG_FILE"})
		}
	}
	return findings
}

// examineVersions finds each spec.tofu.version that no binary here meets.
func (a *setup) examineVersions(ctx context.Context, workspaces []*manifest.Workspace) (findings []finding) {
	wantedBy := map[string]manifest.Key{}
	for _, ws := range workspaces {
		if wanted := ws.Spec.Tofu.Version; wanted != "" {
			wantedBy[wanted] = ws.Metadata.Key()
		}
	}
	for _, binary := range slices.Compact([]string{a.Settings.Tofu, ""}) {
		if len(wantedBy) == 0 {
			break
		}
		text, _ := a.tofu(binary).Version(ctx) // examineTofu has said why not
		have, err := version.NewVersion(text)
		maps.DeleteFunc(wantedBy, func(wanted string, _ manifest.Key) bool {
			allowed, _ := version.NewConstraint(wanted) // the manifest is valid
			return err == nil && allowed.Check(have)
		})
	}
	for _, wanted := range slices.Sorted(maps.Keys(wantedBy)) {
		f := finding{broken, "OpenTofu", fmt.Sprintf("%s wants %s, which no binary here meets", a.Name(wantedBy[wanted]), wanted), "install one that does, or change spec.tofu.version"}
		if a.Settings.TofuMirror != session.NoTofuMirror {
			f.verdict, f.detail = doubtful, f.detail+", so its runs use one that nigari downloads"
		}
		findings = append(findings, f)
	}
	return findings
}

func (a *setup) examineCache(context.Context) []finding {
	const fix = "name a folder that you can write, on a local disk, with --cache-dir"
	dir := a.CacheDir()
	if dir == "" {
		return []finding{{broken, "cache", "the environment names no home folder", fix}}
	}
	err := os.MkdirAll(dir, 0o700)
	probe, unwritable := os.MkdirTemp(dir, "doctor-")
	if err = cmp.Or(err, unwritable); err == nil {
		err = os.Remove(probe)
	}
	if err != nil {
		return []finding{{broken, "cache", err.Error(), fix}}
	}
	return []finding{{sound, "cache", dir, ""}}
}

func (a *setup) examineIsolation(ctx context.Context) []finding {
	err := nigari.CheckIsolation(ctx, a.Process.Env)
	if err == nil {
		return []finding{{sound, "isolation", "bubblewrap works, for serve and worker", ""}}
	}
	fix := "install bubblewrap, and allow user namespaces"
	if runtime.GOOS != "linux" {
		fix = "run them on Linux"
	}
	err = errors.Join(err, errors.New("only serve and worker need it, to keep namespaces apart"))
	return []finding{{doubtful, "isolation", err.Error(), fix}}
}
