package module

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/nigari-dev/nigari/internal/filetree"
)

// collect adds to a follower's list the root module and what it uses: the local modules that it
// calls, the files that it may read, and those that are included. It returns all that the list
// then holds, less nigari's own manifests.
func (f follower) collect() ([]filetree.File, error) {
	configs, err := f.addModules()
	if err == nil {
		err = f.include()
	}
	if err == nil {
		err = f.follow(tracePaths(f.dir, configs, f.given.Vars), configs)
	}
	if err != nil {
		return nil, err
	}
	return filetree.WithoutManifests(f.list.Files()), nil
}

// collectFixed leaves out what is only guessed. Manifests may name the digests that the first release made of it.
func (f follower) collectFixed() ([]filetree.File, error) {
	_, err := f.addModules()
	return filetree.WithoutManifests(f.list.Files()), err
}

// addModules adds the modules and the files that they read by a fixed path, which unlike any others
// may lie outside the repository. It returns the configurations by their directories.
func (f *follower) addModules() (map[string]*config, error) {
	list := f.list
	dir, err := list.Add(f.dir)
	if err != nil {
		return nil, err
	}
	if names, _ := configFiles(dir); !slices.ContainsFunc(names, func(name string) bool { return list.Has(filepath.Join(dir, name)) }) {
		return nil, errors.New("it has no .tf or .tofu files, or all are ignored")
	}
	f.dir = dir
	configs := map[string]*config{dir: nil}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		c, err := readConfig(queue[0])
		if err != nil {
			return nil, err
		}
		configs[queue[0]] = c
		for _, source := range c.sources() {
			if !isRelative(source) {
				continue
			}
			if err := list.Reach(queue[0], strings.ReplaceAll(source, `\`, "/")); err != nil {
				return nil, err
			}
			next, err := list.Add(join(queue[0], source))
			if err != nil {
				return nil, fmt.Errorf("the call of %s: %w", source, err)
			}
			if _, seen := configs[next]; !seen && isDir(next) {
				configs[next] = nil
				queue = append(queue, next)
			}
		}
		for _, name := range c.reads(dir, queue[0]) {
			if err := list.Reach(dir, name); err != nil {
				return nil, err
			}
			path := filepath.Join(dir, name)
			// Within a module's own directory, .terraformignore has the last word.
			if filetree.Within(queue[0], path) || filetree.Within(dir, path) {
				continue
			}
			if _, err := list.Add(path); err != nil {
				return nil, err
			}
		}
	}
	return configs, nil
}

// reads returns the files that the module in dir reads by a fixed path, relative to rootDir.
func (c *config) reads(rootDir, dir string) (paths []string) {
	fromRoot, err := filepath.Rel(rootDir, dir)
	if err != nil {
		return nil
	}
	known := map[string]string{"module": filepath.ToSlash(fromRoot), "root": ".", "cwd": "."}
	for _, file := range c.files {
		body, ok := file.Body.(*hclsyntax.Body)
		if !ok {
			continue
		}
		_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
			call, ok := node.(*hclsyntax.FunctionCallExpr)
			if !ok || len(call.Args) == 0 || call.Name != "templatefile" && !strings.HasPrefix(call.Name, "file") {
				return nil
			}
			name, ok := c.text(call.Args[0], known)
			if ok && !strings.HasPrefix(name, "/") && !strings.HasPrefix(name, "~") && !filepath.IsAbs(name) {
				// A listing of a directory above would take the whole checkout along.
				if !filetree.Within(filepath.Join(rootDir, name), dir) {
					paths = append(paths, name)
				}
			}
			return nil
		})
	}
	slices.Sort(paths)
	return paths
}

// isRelative reports whether OpenTofu takes a call's source for a local module.
func isRelative(source string) bool {
	source = strings.ReplaceAll(source, `\`, "/")
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

func join(dir, relative string) string {
	return filepath.Join(dir, strings.ReplaceAll(relative, `\`, "/"))
}
