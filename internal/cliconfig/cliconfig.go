// Package cliconfig finds and reads OpenTofu's CLI configuration, with the tokens of `tofu login`.
package cliconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/unpack"
)

const maxBytes = 1 << 20

// Config is the CLI configuration that an environment leads to.
type Config struct {
	Env []string
	// Files are in the order in which they count: the main one, if there is one, comes first.
	Files []File
	// Tokens are those of TF_TOKEN_* and of credentials blocks, by host.
	Tokens map[string]string

	dir      string             // absolute
	services map[string]Setting // of host blocks
	helper   []string           // its name, then its arguments
}

// A File is one file of the configuration.
type File struct {
	Path     string
	Text     []byte
	Settings []Setting
}

// Load reads the configuration as OpenTofu would, were it started in dir with env.
func Load(env []string, dir string) (*Config, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	c := &Config{Env: env, dir: dir, Tokens: map[string]string{}, services: map[string]Setting{}}
	main, lesser := c.paths()
	// OpenTofu only warns of a named file that is missing, and then goes to the public registry.
	if main != "" {
		if err := c.read(main); err != nil {
			return nil, err
		}
	}
	for _, path := range lesser {
		if err := c.read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	maps.Copy(c.Tokens, TokensIn(env))
	return c, nil
}

// Paths returns the main file, or "" if there is none, and the lesser ones. It reads none of them.
func Paths(env []string) (main string, lesser []string) {
	dir, _ := filepath.Abs(".")
	return (&Config{Env: env, dir: dir}).paths()
}

func (c *Config) paths() (main string, lesser []string) {
	if named := cmp.Or(c.Getenv("TF_CLI_CONFIG_FILE"), c.Getenv("TERRAFORM_CONFIG")); named != "" {
		return c.Abs(named), nil
	}
	main = firstPresent(c.Under("HOME", ".tofurc"), c.Under("HOME", ".terraformrc"), c.Under("XDG_CONFIG_HOME", "opentofu/tofurc"))
	dir := firstPresent(c.Under("HOME", ".terraform.d"), c.Under("XDG_CONFIG_HOME", "opentofu"))
	if runtime.GOOS == "windows" {
		main, dir = firstPresent(c.Under("APPDATA", "tofu.rc"), c.Under("APPDATA", "terraform.rc")), c.Under("APPDATA", "terraform.d")
	}
	for _, name := range namesIn(dir) {
		if strings.HasSuffix(name, ".tfrc") || strings.HasSuffix(name, ".tfrc.json") {
			lesser = append(lesser, filepath.Join(dir, name))
		}
	}
	return main, lesser
}

func (c *Config) read(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("reading the CLI configuration: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxBytes+1))
	if err != nil {
		return fmt.Errorf("reading the CLI configuration: %w", err)
	}
	if len(text) > maxBytes {
		return fmt.Errorf("%w: the CLI configuration %s is over 1 MiB", unpack.ErrTooLarge, path)
	}
	file, err := Parse(path, text)
	if err != nil {
		return err
	}
	c.Files = append(c.Files, file)
	for _, s := range file.Settings {
		if err := c.decode(s); err != nil {
			return err
		}
	}
	return nil
}

// Parse reads the text of one file. Its errors quote none of it, since it holds tokens.
func Parse(path string, text []byte) (File, error) {
	settings, err := parse(path, text)
	return File{Path: path, Text: text, Settings: settings}, err
}

// decode takes in what a setting says about hosts.
func (c *Config) decode(s Setting) error {
	for _, block := range s.Children {
		switch s.Name {
		case "credentials_helper":
			c.helper = append([]string{block.Name}, block.Get("args").Values...)
		case "credentials", "host":
			host, ok := download.NormalHost(block.Name)
			if !ok {
				return block.Errorf("the label of a %s block must be a host's name", s.Name)
			}
			if s.Name == "host" {
				c.services[host] = block.Get("services")
			} else {
				c.Tokens[host] = strings.TrimSpace(block.Get("token").Text())
			}
		}
	}
	return nil
}

// Service returns where a host block says that a service is, and whether the host has such a block.
func (c *Config) Service(host, service string) (url string, named bool) {
	services, named := c.services[host]
	return services.Get(service).Text(), named
}

// Getenv returns the value of a variable in Env.
func (c *Config) Getenv(name string) string { return environ.Get(c.Env, name) }

// Abs resolves a path from OpenTofu's working directory.
func (c *Config) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.dir, path)
}

// Under returns a path below the directory that a variable names, or nothing if it is not set.
func (c *Config) Under(variable, path string) string {
	if c.Getenv(variable) == "" {
		return ""
	}
	return filepath.Join(c.Abs(c.Getenv(variable)), path)
}

// PluginDirs hold credentials helpers, and are implied mirrors too.
func (c *Config) PluginDirs() []string {
	if runtime.GOOS == "windows" {
		return Present(c.Under("APPDATA", "terraform.d/plugins"))
	}
	return Present(c.Under("HOME", ".terraform.d/plugins"), c.Under("XDG_DATA_HOME", "opentofu/plugins"))
}

// Present leaves out the paths that do not exist.
func Present(paths ...string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}

func firstPresent(paths ...string) string { return cmp.Or(Present(paths...)...) }

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
