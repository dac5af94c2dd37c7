// Package tofurc tells what a run needs to know of the CLI configuration that OpenTofu will read.
package tofurc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/nigari-dev/nigari/internal/cliconfig"
)

// Config is the main file of OpenTofu's CLI configuration.
type Config struct {
	File, Text string
	Overrides  bool // it, or a lesser file, may have dev_overrides
}

// Read returns the one that OpenTofu finds in an environment.
func Read(env []string) Config {
	file, others := cliconfig.Paths(env)
	read := func(file string) string {
		text, _ := os.ReadFile(file) // OpenTofu reports what is wrong with it
		return string(text)
	}
	var c Config
	if file != "" {
		c.File, c.Text = file, read(file)
	}
	const word = "dev_overrides"
	c.Overrides = strings.Contains(c.Text, word) || slices.ContainsFunc(others, func(file string) bool { return strings.Contains(read(file), word) })
	return c
}

// Paths returns the file, and the directories that it takes providers from.
func (c Config) Paths() []string {
	if c.File == "" {
		return nil
	}
	paths := []string{c.File}
	if parsed, err := hcl.Parse(c.Text); err == nil {
		paths = providerDirs(paths, parsed.Node, nil)
	}
	return paths
}

func providerDirs(dirs []string, node ast.Node, keys []string) []string {
	switch node := node.(type) {
	case *ast.ObjectType:
		return providerDirs(dirs, node.List, keys)
	case *ast.ListType:
		for _, item := range node.List {
			dirs = providerDirs(dirs, item, keys)
		}
	case *ast.ObjectList:
		for _, item := range node.Items {
			inner := slices.Clip(keys)
			for _, key := range item.Keys {
				inner = append(inner, strings.Trim(key.Token.Text, `"`))
			}
			dirs = providerDirs(dirs, item.Val, inner)
		}
	case *ast.LiteralType:
		place, dir := strings.Join(keys, " "), strings.Trim(node.Token.Text, `"`)
		if filepath.IsAbs(dir) && (place == "provider_installation filesystem_mirror path" || strings.HasPrefix(place, "provider_installation dev_overrides ")) {
			return append(dirs, dir)
		}
	}
	return dirs
}

// Mirrors tells whether dir is where a mirror has the package of that name.
func (c Config) Mirrors(dir, name string) bool {
	implied := []string{"/usr/local/share/terraform/plugins", "/usr/share/terraform/plugins"}
	return slices.ContainsFunc(append(c.Paths(), implied...), func(mirror string) bool {
		resolved, err := filepath.EvalSymlinks(filepath.Join(mirror, name))
		return err == nil && resolved == dir
	})
}
