package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/oci"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// examineLogins reads Docker's configuration, and asks no registry or helper.
func (a *setup) examineLogins(context.Context) []finding {
	path := filepath.Join(cmp.Or(a.Getenv("DOCKER_CONFIG"), filepath.Join(cmp.Or(a.Getenv("HOME"), a.Getenv("USERPROFILE")), ".docker")), "config.json")
	var config struct {
		Auths       map[string]struct{}
		CredsStore  string
		CredHelpers map[string]string
	}
	data, err := os.ReadFile(path)
	if err == nil && json.Unmarshal(data, &config) != nil {
		err = errors.New(path + " is not a Docker configuration")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []finding{{broken, "registry", err.Error(), "mend or remove that file, and run `docker login HOST`"}}
	}
	for _, helper := range append(slices.Sorted(maps.Values(config.CredHelpers)), config.CredsStore) {
		if _, err := child.LookPath("docker-credential-"+helper, a.Process.Env); helper != "" && err != nil {
			return []finding{{doubtful, "registry", fmt.Sprintf("%s names docker-credential-%s, which is not on PATH", path, helper), "install it, or remove it from that file"}}
		}
	}
	hosts := slices.AppendSeq(slices.Collect(maps.Keys(config.Auths)), maps.Keys(config.CredHelpers))
	slices.Sort(hosts)
	return []finding{{sound, "registry", "Docker's logins: " + cmp.Or(strings.Join(slices.Compact(hosts), ", "), "none"), ""}}
}

// examineModules fetches one module for each repository and way of signing in to it.
func (a *setup) examineModules(ctx context.Context, files []string) (findings []finding) {
	o := a.Options()
	opening, cancel := context.WithTimeout(ctx, 4*checkTime)
	defer cancel()
	e, err := nigari.Open(opening, o)
	if errors.Is(err, state.ErrNoStore) {
		session.Imaginary(&o)
		e, err = nigari.Open(ctx, o)
	}
	if err != nil {
		return []finding{{doubtful, "modules", "not checked: " + err.Error(), "mend that, and run doctor again"}}
	}
	defer e.Close()
	var bundle *workspace.Bundle
	var set *manifest.Set
	if len(files) > 0 {
		bundle = a.Load(ctx, files)
		if set, err = bundle.Set, bundle.Faults.Err(); err != nil {
			return []finding{{broken, "manifests", err.Error(), "correct that, and check with `nigari validate`"}}
		}
		findings = append(findings, finding{sound, "manifests", words.Count(len(bundle.Refs()), "object") + " read", ""})
	} else if set, err = e.List(opening, manifest.KindWorkspace, "", manifest.Selector{}); err != nil {
		return []finding{{broken, "store", err.Error(), "run `nigari store check`"}}
	}
	findings = append(findings, a.examineVersions(opening, set.Workspaces)...)
	tried := map[[2]string]bool{}
	for _, ws := range set.Workspaces {
		m, key := ws.Spec.Module, ws.Metadata.Key()
		repository, _, _ := strings.Cut(m.Source, "?")
		subject, credentials, fix := "git", "your own credentials", "check the source, and that `git ls-remote` reads it; or give the Workspace a module.pullSecretRef"
		if ref, err := oci.ParseReference(m.Source); err == nil {
			repository = oci.Reference{Registry: ref.Registry, Repository: ref.Repository}.String()
			subject, fix = "registry", "check the source, and run `docker login "+ref.Registry+"` or give the Workspace a module.pullSecretRef"
		}
		switch address, _ := modsource.Parse(m.Source); address.Kind {
		case modsource.Registry:
			subject, fix = "registry", "check the source, and run `tofu login "+address.Host+"` or give the Workspace a module.pullSecretRef"
		case modsource.Web, modsource.Bucket:
			subject, fix = "archive", "check the source, or give the Workspace a module.pullSecretRef"
		}
		if m.PullSecretRef != nil {
			credentials = "the secret " + a.Name(manifest.Key{Namespace: key.Namespace, Name: m.PullSecretRef.Name})
			fix = "check the source, and the keys of " + credentials
		}
		if modsource.IsSnapshot(m.Source, m.Digest) || tried[[2]string{repository, credentials}] {
			continue
		}
		tried[[2]string{repository, credentials}] = true
		fetching, cancel := context.WithTimeout(ctx, 4*checkTime)
		err := e.CheckModule(fetching, bundle, key)
		cancel()
		if err != nil {
			findings = append(findings, finding{broken, subject, a.Name(key) + ": " + err.Error(), fix})
		} else {
			findings = append(findings, finding{sound, subject, repository + ", with " + credentials, ""})
		}
	}
	return findings
}
