package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl"
	"github.com/hashicorp/hcl/hcl/ast"

	"github.com/nigari-dev/nigari/internal/cliconfig"
)

// cliConfig is the main file of OpenTofu's CLI configuration.
type cliConfig struct {
	file, text string
	overrides  bool // it, or a lesser file, may have dev_overrides
}

func readCLIConfig(env []string) cliConfig {
	file, others := cliconfig.Paths(env)
	read := func(file string) string {
		text, _ := os.ReadFile(file) // OpenTofu reports what is wrong with it
		return string(text)
	}
	var c cliConfig
	if file != "" {
		c.file, c.text = file, read(file)
	}
	const word = "dev_overrides"
	c.overrides = strings.Contains(c.text, word) || slices.ContainsFunc(others, func(file string) bool { return strings.Contains(read(file), word) })
	return c
}

// paths returns the file, and the directories that it takes providers from.
func (c cliConfig) paths() []string {
	if c.file == "" {
		return nil
	}
	paths := []string{c.file}
	if parsed, err := hcl.Parse(c.text); err == nil {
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

// mirrors tells whether dir is where a mirror has the package of that name.
func (c cliConfig) mirrors(dir, name string) bool {
	implied := []string{"/usr/local/share/terraform/plugins", "/usr/share/terraform/plugins"}
	return slices.ContainsFunc(append(c.paths(), implied...), func(mirror string) bool {
		resolved, err := filepath.EvalSymlinks(filepath.Join(mirror, name))
		return err == nil && resolved == dir
	})
}
