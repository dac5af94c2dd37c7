package run

import (
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/tuning"
)

// This file is the boundary of the speed shortcuts: it says when each may be taken, and nothing else
// reads NoShortcuts. None may change a result, which shortcuts_test.go holds them to. They are:
//
//   - an init's result is reused by later runs (package initcache);
//   - providers are started by the broker, tuned, and kept between commands (attach.go, package tuning);
//   - a plan with no changes is not shown, and its calls are replayed in the place of the next (replay.go);
//   - providers skip TLS on a private socket, and their logging.

func (r *Run) takesShortcuts() bool { return !r.dir.runner.o.NoShortcuts }

// mayShareInit is false for a module with providers of its own, in terraform.d, and on Windows, which may not allow links.
func (r *Run) mayShareInit() bool {
	return r.takesShortcuts() && r.dir.runner.o.CacheDir != "" && runtime.GOOS != "windows" && !disk.Exists(filepath.Join(r.moduleDir, "terraform.d"))
}

// mayBroker is false where OpenTofu must start the providers itself. Only it logs for them, and knows
// which are overridden. A provisioner would inherit the broker's settings, and might run OpenTofu too.
func (r *Run) mayBroker(why purpose) bool {
	return r.takesShortcuts() && r.sockets != "" && !logs(r.tofu.Env) && !r.config.Overrides && (why != applying || !tuning.MayProvision(r.dir.path(r.layout.tree), r.dir.path(r.layout.module+"/"+disk.ProvidersLinks)))
}

// mayReplay says why not, if the broker would not see all that the providers are asked, or the inputs are not all known.
func (r *Run) mayReplay() error {
	switch {
	case r.dir.run != r:
		return errClosed
	case !r.mayBroker(planning) || len(r.packages(r.Providers())) < len(r.Providers()):
		return errors.New("OpenTofu starts its providers itself, as it does with no shortcuts, TF_LOG or dev_overrides")
	case r.builtinAddresses() != nil && !r.stored.encrypted:
		return errors.New("it uses nigari's own provider")
	case r.stored.opaque:
		return errors.New("OpenTofu encrypts its state")
	case r.hooked:
		return errors.New("a hook before its plan may change the configuration")
	case r.spec.Module.Digest == "":
		return errors.New("its module has no digest")
	}
	return nil
}

func (r *Run) withLighterPlugins(env []string) []string {
	if !r.takesShortcuts() {
		return env
	}
	if r.sockets != "" {
		env = append(env, "TF_DISABLE_PLUGIN_TLS=1")
	}
	if !logs(env) {
		env = append([]string{"TF_LOG_SDK=off", "TF_LOG_SDK_PROTO=off", "TF_LOG_SDK_FRAMEWORK=off"}, env...)
	}
	return env
}

func logs(env []string) bool {
	return environ.Get(env, "TF_LOG")+environ.Get(env, "TF_LOG_PROVIDER") != ""
}

// survey reads the configuration when the function that it returns is first called.
func (r *Run) survey() func() tuning.Survey {
	installed, l := r.setup.Modules, r.layout
	return sync.OnceValue(func() tuning.Survey { return tuning.SurveyConfig(r.dir.path(l.tree), l.inTree(l.module), installed) })
}

// mayUse returns a test that is false only for a resource type that neither the state nor
// any file of the configuration names.
func (r *Run) mayUse(config func() tuning.Survey) func(typeName string) bool {
	stored := r.stored
	return func(typeName string) bool {
		return stored.opaque || slices.Contains(stored.types, typeName) || config().MayName(typeName)
	}
}
