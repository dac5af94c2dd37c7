package local

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Executor returns a [run.Runner] with those options, for the engine. It runs the modules
// that [Modules] fetches. provider is the program of nigari's own provider, if there is one.
func Executor(o run.Options, provider string) workspace.Executor {
	if provider != "" {
		provider, _ = filepath.Abs(provider)
		o.Expose = append(slices.Clip(o.Expose), provider)
	}
	return executor{run.New(o), run.Builtin{Source: providerSource, Program: provider}}
}

type executor struct {
	runner  *run.Runner
	builtin run.Builtin
}

func (e executor) Claim(ctx context.Context, name string) (workspace.Site, error) {
	dir, err := e.runner.Claim(ctx, name)
	if err != nil {
		return nil, err
	}
	return site{dir, e, name}, nil
}

func (e executor) Unsettled(pattern string) ([]string, error) { return e.runner.Unsettled(pattern) }

type site struct {
	*run.Dir
	executor
	name string
}

func (s site) Outlived(token string) bool {
	known, alive := s.runner.Holder(s.name, token)
	return known && !alive
}

// Release leaves any failure to the next claim, which cleans the directory.
func (s site) Release() { _ = s.Dir.Release() }

func (s site) Leftover() (*workspace.Leftover, error) {
	left, err := s.Dir.Leftover()
	return (*workspace.Leftover)(left), err
}

func (s site) Start(ctx context.Context, job workspace.Job) (workspace.Session, error) {
	spec := run.Spec{
		RunID: job.RunID, Module: job.Module.Files.(*module.Module), Vars: job.Vars, Builtin: s.builtin,
		LockFile: job.LockFile, Upgrade: job.Upgrade, TofuVersion: job.TofuVersion,
		FixedLockFile: job.FixedLockFile, Credentials: job.Credentials, Files: job.Files, FormerDir: job.FormerDir,
		IdentityEnv: job.IdentityEnv, IdentityFiles: job.IdentityFiles,
		Generate: job.Generate, Parallelism: job.Parallelism, BeforeInit: job.BeforeInit, Record: true,
		Public: []string{job.Workspace.Namespace, job.Workspace.Name}, PublicVars: job.PlainVars,
		Secrets: job.Secrets, State: job.State, Log: job.Log, OnEvent: job.OnEvent,
	}
	for _, p := range job.Providers {
		spec.Providers = append(spec.Providers, run.Provider{Name: p.Name, Source: p.Source, Version: p.Version, Alias: p.Alias, Config: p.Config, Env: p.Env})
	}
	for _, i := range job.Imports {
		spec.Imports = append(spec.Imports, run.Import(i))
	}
	stop, err := serveOutputs(ctx, job, &spec)
	if err != nil {
		return nil, err
	}
	r, err := s.Dir.Start(ctx, spec)
	if err != nil {
		stop()
		return nil, err
	}
	return session{r, stop}, nil
}

type session struct {
	*run.Run
	stopOutputs func()
}

func (s session) Close() error {
	s.stopOutputs()
	return s.Run.Close()
}

func (s session) Dependencies() map[string]string {
	dependencies := map[string]string{}
	if digest := s.ModulesDigest(); digest != "" {
		dependencies["the remote modules"] = digest
	}
	for _, p := range s.Providers() {
		// A registry's zh: hashes cover every platform, while each machine adds an h1: of its own.
		hashes := slices.DeleteFunc(slices.Clone(p.Hashes), func(h string) bool { return !strings.HasPrefix(h, "zh:") })
		if len(hashes) == 0 {
			hashes = p.Hashes
		}
		dependencies[p.Address] = p.Version + " " + strings.Join(slices.Sorted(slices.Values(hashes)), " ")
	}
	return dependencies
}

func (s session) Versions() map[string]string {
	versions := map[string]string{}
	for _, p := range s.Providers() {
		versions[p.Address] = p.Version
	}
	return versions
}

func (s session) Uses() []workspace.Use {
	uses := []workspace.Use{{Kind: workspace.UsesOpenTofu, Source: "opentofu", Version: s.Release().Version}}
	if s.Release().Terraform {
		uses[0].Source = "terraform"
	}
	for _, m := range s.ChildModules() {
		source, written := modsource.Split(m.Source)
		uses = append(uses, workspace.Use{Kind: workspace.UsesModule, Source: source, Version: cmp.Or(m.Version, written)})
	}
	return uses
}
