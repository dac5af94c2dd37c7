package run

import (
	"slices"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
	"github.com/nigari-dev/nigari/tofu/run/internal/shown"
)

// shown returns the words that the run's readers can see without it.
func (s Spec) shown() *shown.Words {
	texts := slices.Clone(s.Public)
	for _, name := range s.PublicVars {
		if v, given := s.Vars[name]; given && !s.Module.Declared.Variables[name].Sensitive {
			texts = append(texts, mask.Texts(v)...)
		}
	}
	return shown.New(s.Module.Root, s.Module.Dir, texts)
}

// hunted returns those of some sensitive texts that are to be hidden wherever they stand.
func (r *Run) hunted(texts []string) []string {
	return slices.DeleteFunc(slices.Clone(texts), r.shown.Has)
}

// Unmasked returns the words of sensitive values that [Run.Mask] leaves alone, since the module's
// source, [Spec.Public] or [Spec.PublicVars] show them anyway. To hide "prod" because a sensitive
// object has it would blind the plan's reader, and tell them that word of the object.
func (r *Run) Unmasked() []string { return r.shown.Found() }

// ChildModule is a module that the root module calls, at any depth.
type ChildModule struct {
	// Source is as the call has it, without credentials.
	Source string
	// Version is the one that a registry gave.
	Version string
}

// ChildModules returns each once.
func (r *Run) ChildModules() (modules []ChildModule) {
	installed, _ := initcache.ParseModules(r.setup.Modules) // init's result was read already
	for _, m := range installed {
		if child := (ChildModule{modsource.WithoutCredentials(m.Source), m.Version}); m.Source != "" && !slices.Contains(modules, child) {
			modules = append(modules, child)
		}
	}
	return modules
}

// Release returns the binary's.
func (r *Run) Release() cli.Release { return r.setup.Release }
