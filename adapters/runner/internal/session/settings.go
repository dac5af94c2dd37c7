package session

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/tofu/install"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/run"
)

// settings are the flags that a NIGARI_* variable can set too.
type settings struct {
	Store, Namespace, Key string
	Server, caFile        string
	Tofu, policyCommand   string
	TofuMirror, tofuKey   string
	cacheDir              string
	RegistryCA, PlainHTTP []string
	parallelism           int
	gracePeriod           time.Duration
	noShortcuts           bool
	helpers               helperFlag
	pools                 []string

	// serverNamedBy is the repository's file, if only that names the server.
	serverNamedBy string

	// typed holds the global flags of this command line, for the commands that it suggests.
	typed []string
}

const variableAnnotation = "variable"

func (s *settings) Declare(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&s.Store, "store", "./.nigari", "the store, as `DIR|URL`")
	flags.StringVar(&s.Server, "server", "", "the `URL` of a server to use and not a store, with the token in $NIGARI_TOKEN")
	flags.StringVar(&s.caFile, "ca-file", "", "a PEM `FILE` of certificates to trust for that server")
	flags.StringVarP(&s.Namespace, "namespace", "n", manifest.DefaultNamespace, "the namespace of each `NAME`, and of manifests that give none")
	flags.StringVar(&s.Key, "key", "", "the `URL` of the key that encrypts the store")
	flags.StringVar(&s.Tofu, "tofu", "", "the `PATH` of the OpenTofu binary, if not the tofu on $PATH")
	flags.StringVar(&s.TofuMirror, "tofu-mirror", defaultTofuMirror(), "the `URL` to download OpenTofu from if none here fits, or off")
	flags.StringVar(&s.tofuKey, "tofu-key", "", "the `FILE` of the key that signs that mirror's releases, if not OpenTofu's")
	flags.StringVar(&s.policyCommand, "policy-command", "", "a `COMMAND` that reads each plan's JSON, and denies it by failing")
	flags.StringSliceVar(&s.RegistryCA, "registry-ca", nil, "a PEM `FILE` of certificates to trust for registries; repeatable")
	flags.StringSliceVar(&s.PlainHTTP, "plain-http", nil, "a registry `HOST` to reach without TLS; repeatable")
	flags.BoolVar(&s.noShortcuts, "no-shortcuts", false, "run OpenTofu in the plain way, which is slower, for the same results")
	flags.DurationVar(&s.gracePeriod, "grace-period", run.DefaultGracePeriod, "how long an interrupted apply may take to stop, until it is killed")
	flags.StringVar(&s.cacheDir, "cache-dir", "", "the `DIR` of this machine's modules, providers and runs")
	flags.Var(&s.helpers, "helper", "a credential helper that Providers may name; repeatable")
	flags.StringSliceVar(&s.pools, "pool", nil, "also run the Workspaces whose spec.pool is `NAME`; repeatable")
	flags.VisitAll(BindVariable)
	_ = root.MarkPersistentFlagDirname("store")
	_ = root.MarkPersistentFlagDirname("cache-dir")
}

// NoTofuMirror is the --tofu-mirror that downloads nothing.
const NoTofuMirror = "off"

// defaultTofuMirror keeps any Go test that runs these commands from downloading by accident.
func defaultTofuMirror() string {
	if testing.Testing() {
		return NoTofuMirror
	}
	return install.Releases
}

// DeclareParallelism is for the commands that run Workspaces. A run mostly waits for its
// cloud, so two fit a core; past 16, the providers' memory and rate limits are what runs out.
func (s *settings) DeclareParallelism(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.parallelism, "parallelism", min(max(2*runtime.GOMAXPROCS(0), 4), 16), "run up to `N` Workspaces at once")
	BindVariable(cmd.Flags().Lookup("parallelism"))
}

// BindVariable lets NIGARI_SOME_FLAG stand in for --some-flag.
func BindVariable(f *pflag.Flag) {
	variable := "NIGARI_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
	f.Annotations = map[string][]string{variableAnnotation: {variable}}
	f.Usage += " [$" + variable + "]"
}

// Complete fills in from the environment, and then the repository, what the command line left out, and checks it all.
func (s *settings) Complete(cmd *cobra.Command, getenv func(string) string) error {
	var errs []error
	s.typed = nil
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		variable := f.Annotations[variableAnnotation]
		switch {
		case variable == nil:
		case f.Changed:
			if cmd.Root().PersistentFlags().Lookup(f.Name) != nil {
				s.typed = append(s.typed, retype(f)...)
			}
		case getenv(variable[0]) != "":
			if err := f.Value.Set(getenv(variable[0])); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", variable[0], err))
			}
		}
	})
	if flags := cmd.Flags(); flags.Changed("store") && flags.Changed("server") {
		errs = append(errs, errors.New("give either --store or --server"))
	} else if flags.Changed("store") {
		s.Server = ""
	} else if flags.Changed("server") && s.Server == "" { // an unset variable must not open a store
		errs = append(errs, errors.New("--server is empty"))
	}
	errs = append(errs, s.fromRepository(cmd, getenv))
	for _, pool := range s.pools {
		if err := CheckName(pool); err != nil {
			errs = append(errs, fmt.Errorf("--pool: %w", err))
		}
	}
	if s.Store == "" {
		errs = append(errs, errors.New("--store is empty"))
	}
	if err := CheckName(s.Namespace); err != nil {
		errs = append(errs, fmt.Errorf("--namespace: %w", err))
	}
	if s.gracePeriod < time.Second && errors.Join(errs...) == nil {
		errs = append(errs, fmt.Errorf("--grace-period is %s; it must be at least 1s", s.gracePeriod))
	}
	if s.parallelism < 1 && errors.Join(errs...) == nil {
		errs = append(errs, fmt.Errorf("--parallelism is %d; it must be at least 1", s.parallelism))
	}
	return errors.Join(errs...)
}

// retype returns a flag as it would be typed again.
func retype(f *pflag.Flag) []string {
	switch list, isList := f.Value.(pflag.SliceValue); {
	case f.Name == "key" || f.Name == "new-key": // the URL of a local key is the key
		return []string{"--" + f.Name, "URL"}
	case f.Name == "tofu-mirror" && strings.Contains(f.Value.String(), "@"): // it holds a password
		return []string{"--" + f.Name, "URL"}
	case f.Name == "helper":
		return f.Value.(*helperFlag).retyped()
	case f.Value.Type() == "bool":
		return []string{"--" + f.Name + "=" + f.Value.String()}
	case isList:
		return []string{"--" + f.Name, ShellWord(strings.Join(list.GetSlice(), ","))}
	}
	return []string{"--" + f.Name, ShellWord(f.Value.String())}
}

// ShellWord quotes text for a POSIX shell, if it needs that.
func ShellWord(text string) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:@,=+"
	if text != "" && strings.Trim(text, safe) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
