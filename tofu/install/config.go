package install

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/environ"
)

const maxConfigBytes = 1 << 20

// config is what OpenTofu's CLI configuration says about installing providers.
type config struct {
	env []string
	dir string // absolute

	methodsFile    string // that has the provider_installation block, if one does
	methods        []method
	overrides      map[Address]string
	impliedMirrors []string

	services       map[string]string // the providers.v1 of host blocks
	tokens         map[string]string // by host
	helper         []string          // its name, then its arguments
	ociCredentials map[string]ociCredentials
	noAmbient      bool // oci_default_credentials rules Docker's configuration out
}

func loadConfig(env []string, dir string) (*config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &config{
		env: env, dir: dir, overrides: map[Address]string{},
		services: map[string]string{}, tokens: map[string]string{}, ociCredentials: map[string]ociCredentials{},
	}
	c.impliedMirrors = append([]string{filepath.Join(dir, "terraform.d", "plugins")}, c.userMirrors()...)
	// OpenTofu only warns of a named file that is missing, and then goes to the public registry.
	if named := cmp.Or(c.getenv("TF_CLI_CONFIG_FILE"), c.getenv("TERRAFORM_CONFIG")); named != "" {
		return c, c.read(c.abs(named))
	}
	for _, file := range c.defaultFiles() {
		if err := c.read(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return c, nil
}

func (c *config) read(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("reading the CLI configuration: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxConfigBytes+1))
	if err != nil {
		return fmt.Errorf("reading the CLI configuration: %w", err)
	}
	if len(text) > maxConfigBytes {
		return fmt.Errorf("%w: the CLI configuration %s is over 1 MiB", ErrTooLarge, path)
	}
	return c.decode(path, text)
}

func (c *config) getenv(name string) string { return environ.Get(c.env, name) }

func (c *config) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// under returns a path below the directory that a variable names, or nothing if it is not set.
func (c *config) under(variable, path string) string {
	if c.getenv(variable) == "" {
		return ""
	}
	return filepath.Join(c.abs(c.getenv(variable)), path)
}

func (c *config) defaultFiles() []string {
	main := firstPresent(c.under("HOME", ".tofurc"), c.under("HOME", ".terraformrc"), c.under("XDG_CONFIG_HOME", "opentofu/tofurc"))
	dir := firstPresent(c.under("HOME", ".terraform.d"), c.under("XDG_CONFIG_HOME", "opentofu"))
	if runtime.GOOS == "windows" {
		main, dir = firstPresent(c.under("APPDATA", "tofu.rc"), c.under("APPDATA", "terraform.rc")), c.under("APPDATA", "terraform.d")
	}
	files := []string{main}
	names, _ := namesIn(dir)
	for _, name := range names {
		if strings.HasSuffix(name, ".tfrc") || strings.HasSuffix(name, ".tfrc.json") {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return present(files)
}

// pluginDirs hold credentials helpers, and are implied mirrors too.
func (c *config) pluginDirs() []string {
	if runtime.GOOS == "windows" {
		return present([]string{c.under("APPDATA", "terraform.d/plugins")})
	}
	return present([]string{c.under("HOME", ".terraform.d/plugins"), c.under("XDG_DATA_HOME", "opentofu/plugins")})
}

func (c *config) userMirrors() []string {
	dirs := c.pluginDirs()
	switch runtime.GOOS {
	case "windows":
		dirs = append(dirs, c.under("APPDATA", "HashiCorp/Terraform/plugins"))
	case "darwin":
		const plugins = "/Library/Application Support/io.terraform/plugins"
		dirs = append(dirs, c.under("HOME", plugins), plugins)
	default:
		dirs = append(dirs, cmp.Or(c.under("XDG_DATA_HOME", "terraform/plugins"), c.under("HOME", ".local/share/terraform/plugins")))
		for _, shared := range filepath.SplitList(cmp.Or(c.getenv("XDG_DATA_DIRS"), "/usr/local/share:/usr/share")) {
			dirs = append(dirs, filepath.Join(c.abs(shared), "terraform", "plugins"))
		}
	}
	return present(dirs)
}

func present(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

func firstPresent(paths ...string) string { return cmp.Or(present(paths)...) }
