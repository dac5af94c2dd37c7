package run

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
)

// Environ picks from host, a list such as [os.Environ], what runs may see.
//
// Without inherit that is PATH, HOME, proxies, certificates, the temporary
// directory and TF_CLI_CONFIG_FILE. With it, that is everything but NIGARI_* and
// what would steer OpenTofu: TF_CLI_ARGS*, TF_VAR_*, TF_HTTP_*, TF_WORKSPACE,
// TF_DATA_DIR and their like.
func Environ(host []string, inherit bool) []string {
	env := []string{}
	for _, entry := range host {
		name := variableName(entry)
		if basic(name) || inherit && !steers(name) && !strings.HasPrefix(name, "NIGARI_") {
			env = append(env, entry)
		}
	}
	return env
}

// variableName returns an entry's name in capitals, since Windows ignores case.
func variableName(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return strings.ToUpper(name)
}

func basic(name string) bool {
	switch name {
	case "PATH", "HOME", "TMPDIR", "TF_CLI_CONFIG_FILE", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY":
		return true
	case "SYSTEMROOT", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "TEMP", "TMP":
		return runtime.GOOS == "windows"
	}
	return false
}

func steers(name string) bool {
	switch name {
	case "TF_WORKSPACE", "TF_DATA_DIR", "TF_REATTACH_PROVIDERS", "TF_DISABLE_PLUGIN_TLS", "TF_STATE_PERSIST_INTERVAL":
		return true
	}
	return slices.ContainsFunc([]string{"TF_CLI_ARGS", "TF_VAR_", "TF_HTTP_", "TF_PLUGIN_CACHE_"}, func(prefix string) bool {
		return strings.HasPrefix(name, prefix)
	})
}

// SetCredentials replaces [Spec.Credentials] for the commands that follow, so that an apply
// can have other rights than its plan. They win over the providers' Env, and are masked.
func (r *Run) SetCredentials(env map[string]string) error {
	r.takeKept(false) // the same names and values may lead to a file that has changed
	fromProviders, err := r.providersEnv(env)
	if err == nil {
		r.tofu.Env = r.environ(fromProviders)
	}
	return err
}

func (r *Run) providersEnv(credentials map[string]string) ([]string, error) {
	r.mask.Add(slices.Collect(maps.Values(credentials))...)
	env, err := providersEnv(r.spec.Providers)
	if err != nil {
		return nil, err
	}
	more, err := providersEnv([]Provider{{Name: "identity", Env: r.spec.IdentityEnv}, {Name: "credentials", Env: credentials}})
	return append(env, more...), err
}

// providersEnv returns what the providers add to the environment.
func providersEnv(providers []Provider) ([]string, error) {
	var env []string
	given := map[string]string{}
	for _, p := range providers {
		for _, name := range slices.Sorted(maps.Keys(p.Env)) {
			value, problem := p.Env[name], ""
			earlier, repeated := given[name]
			switch upper := strings.ToUpper(name); {
			case name == "" || strings.ContainsAny(name, "=\x00"):
				problem = "is not a valid name"
			case strings.Contains(value, "\x00"):
				problem = "holds a NUL byte"
			case steers(upper) || upper == "TF_CLI_CONFIG_FILE" || upper == "TERRAFORM_CONFIG":
				problem = "steers OpenTofu itself, so a provider cannot set it"
			case repeated && earlier != value:
				problem = "has another value in another provider; a run has one environment, so use config instead"
			}
			if problem != "" {
				return nil, fmt.Errorf("provider %s: environment variable %q %s", generate.Provider(p).Label(), name, problem)
			}
			given[name] = value
			env = append(env, name+"="+value)
		}
	}
	return env, nil
}

// environ returns the environment of the run's commands. Of two entries, the later counts.
func (r *Run) environ(fromProviders []string) []string {
	env := slices.DeleteFunc(slices.Clone(r.dir.runner.o.Env), func(entry string) bool { return steers(variableName(entry)) })
	if r.dir.runner.o.Isolate {
		env = append(env, "HOME="+r.dir.path(homeDir))
		if r.config.File != "" {
			env = append(env, "TF_CLI_CONFIG_FILE="+r.config.File)
		}
		if strings.Contains(r.config.Text, "plugin_cache_dir") { // which it cannot see, and must not write to
			env = append(env, "TF_PLUGIN_CACHE_DIR="+r.dir.path(pluginDir))
		}
	}
	env = append(env, fromProviders...)
	env = append(env,
		r.dir.marker(), "PWD="+r.moduleDir, "TF_IN_AUTOMATION=1", "CHECKPOINT_DISABLE=1",
		// No lock address: the caller holds the lock. The backend does its own
		// retrying, so that against a dead one OpenTofu gives up at once.
		"TF_HTTP_ADDRESS="+r.backend.address, "TF_HTTP_RETRY_WAIT_MIN=0", "TF_HTTP_RETRY_WAIT_MAX=0",
	)
	if n := r.spec.Parallelism; n > 0 {
		env = append(env, fmt.Sprint("TF_CLI_ARGS_plan=-parallelism=", n), fmt.Sprint("TF_CLI_ARGS_apply=-parallelism=", n))
	}
	if r.sockets != "" {
		env = append(env, "TMPDIR="+r.sockets, "PLUGIN_UNIX_SOCKET_DIR="+r.sockets)
	}
	return r.withLighterPlugins(env)
}
