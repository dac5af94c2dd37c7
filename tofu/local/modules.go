package local

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/internal/localstate"
	"github.com/nigari-dev/nigari/internal/pullsecret"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Modules returns a [module.Fetcher] with those options, for the engine.
func Modules(o module.Options) workspace.Modules {
	o.Snapshots = func(ctx context.Context, _, _ string) (io.ReadCloser, error) {
		return ctx.Value(askedFor{}).(workspace.ModuleRef).Snapshot(ctx)
	}
	return modules{module.NewFetcher(o)}
}

// askedFor keys the reference that a fetch is for, which knows where its snapshot is.
type askedFor struct{}

type modules struct{ fetcher *module.Fetcher }

func (m modules) Verify(snapshot io.Reader, digest string) error {
	return m.fetcher.Verify(snapshot, digest)
}

func (m modules) Fetch(ctx context.Context, ref workspace.ModuleRef) (*workspace.Module, error) {
	fetched, err := m.fetcher.Fetch(context.WithValue(ctx, askedFor{}, ref), module.Ref{
		Source: ref.Source, Tag: ref.Tag, Digest: ref.Digest, Version: ref.Version,
		Tenant: ref.Namespace, PullSecret: ref.PullSecret, Lends: ref.Lends, Given: module.GivenBy(ref.Include, manifest.Unwrapped(ref.Vars)),
	})
	if err != nil {
		return nil, err
	}
	pinned, declared := fetched.Pinned, fetched.Declared
	result := &workspace.Module{
		Digest:    fetched.Digest,
		Revision:  fetched.Revision,
		Dir:       fetched.Dir,
		Pinned:    manifest.Module{Source: pinned.Source, Tag: pinned.Tag, Digest: pinned.Digest, Include: ref.Include},
		Variables: slices.Sorted(maps.Keys(declared.Variables)),
		Outputs:   slices.Sorted(maps.Keys(declared.Outputs)),
		Warnings:  declared.PathWarnings(ref.Include, manifest.Unwrapped(ref.Vars)),
		Files:     fetched,
	}
	secret := pullsecret.Secret{Data: ref.PullSecret}
	if ref.IsLocal() && len(declared.RemoteModules) > 0 && secret.Data != nil && secret.Get(pullsecret.Hosts)+secret.Get(pullsecret.DockerConfig) == "" {
		result.Warnings = append(result.Warnings, `its pull secret is sent nowhere, since a folder has no host; list those of its child modules under the Secret's key "hosts"`)
	}
	result.Types = make(map[string]string, len(declared.Variables))
	for name, v := range declared.Variables {
		result.Types[name] = v.Type
	}
	for _, read := range declared.Reads {
		result.Reads = append(result.Reads, workspace.Read(read))
	}
	if b := declared.Backend; b != nil {
		result.Backend = fmt.Sprintf("its own %q backend at %s:%d", b.Type, b.File, b.Line)
	} else if states := localstate.Find(filepath.Join(fetched.Root, fetched.Dir)); len(states) > 0 {
		result.Backend = "no backend, but comes with the state " + states[0]
	}
	return result, nil
}
