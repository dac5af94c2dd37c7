// Package install finds, fetches and verifies providers and the OpenTofu binary.
//
// It takes providers from where `tofu init` would, by the same CLI configuration,
// and chooses the same versions: a registry, a network, filesystem or OCI mirror,
// or a development override. Nothing enters the cache before it is verified.
package install

import (
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/internal/trust"
)

// Options configure an [Installer].
type Options struct {
	// CacheDir holds what is downloaded or unpacked. Processes may share it.
	// Without it only unpacked mirrors and dev_overrides serve.
	CacheDir string
	// CacheBytes is the size past which unused packages are evicted; 0 means 5 GiB.
	CacheBytes int64
	// Env is the environment, such as [os.Environ]. As for OpenTofu, it leads to the CLI
	// configuration (TF_CLI_CONFIG_FILE, HOME, XDG_*) and holds tokens (TF_TOKEN_*).
	// With none, each provider comes from the registry that its address names.
	Env []string
	// Dir stands for OpenTofu's working directory: relative paths in the CLI configuration
	// start there, and its terraform.d/plugins is an implied mirror. The default is the process's.
	Dir string

	// DockerConfig lets the user's Docker or Podman configuration sign in to OCI mirrors.
	// It is found by this process's own environment, not by Env.
	DockerConfig bool
	// CAFiles hold PEM certificates to trust beside the system's.
	CAFiles []string
	// PlainHTTP names the hosts, as HOST or HOST:PORT, that may do without TLS. Loopback always may.
	PlainHTTP []string
	// Transport replaces the HTTP transport, and with it CAFiles. The default
	// follows HTTPS_PROXY and NO_PROXY, as that of net/http does.
	Transport http.RoundTripper

	// TofuMirror is where [Installer.Tofu] downloads from: [Releases], or the URL of a
	// mirror that serves api.json and vVERSION/FILE. Empty downloads nothing.
	TofuMirror string
	// TofuKeyFile holds the armored OpenPGP key that signs the mirror's releases.
	// The default is OpenTofu's own, which is built in.
	TofuKeyFile string

	// Logger hears of downloads, and of what OpenTofu would warn about. Nil is silent.
	Logger *slog.Logger
}

// An Installer installs for the platform that it runs on. It is safe for concurrent use.
type Installer struct {
	o         Options
	cache     *cache
	config    func() (*config, error)
	transport func() (http.RoundTripper, error)
}

// platform is spelt as in the names of packages.
const platform = runtime.GOOS + "_" + runtime.GOARCH

// New returns an Installer. It touches nothing until it is used, and reads the
// CLI configuration once.
func New(o Options) *Installer {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	o.Env = slices.Clone(o.Env)
	return &Installer{
		o:         o,
		cache:     newCache(o.CacheDir, o.CacheBytes),
		config:    sync.OnceValues(func() (*config, error) { return loadConfig(o.Env, o.Dir) }),
		transport: sync.OnceValues(func() (http.RoundTripper, error) { return trust.Transport(o.Transport, o.CAFiles) }),
	}
}

// Close lets the cache evict the binaries that the Installer has returned.
// Until then they stay where they are.
func (i *Installer) Close() error {
	i.cache.release()
	return nil
}
