package initcache

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// Setup is the result of an init. It holds nothing of the run that made it: the
// backend is configured by the environment alone.
type Setup struct {
	LockFile      []byte
	Backend       []byte
	Modules       []byte
	ModulesDigest string
	// Packages maps paths below .terraform/providers to directories outside any run.
	Packages map[string]string
	// Release is that of the binary, which a plan in text does not tell.
	Release cli.Release
	// Expires is set if init chose a version that no lock file gave it.
	Expires time.Time `json:",omitzero"`

	Private bool `json:"-"` // it cannot serve another run
}

// InstalledModule is an entry of init's record of modules.
type InstalledModule struct{ Source, Version, Dir string }

// ParseModules reads that record, which is nil if init wrote none.
func ParseModules(record []byte) ([]InstalledModule, error) {
	if record == nil {
		return nil, nil
	}
	var installed struct{ Modules []InstalledModule }
	err := json.Unmarshal(record, &installed)
	return installed.Modules, err
}

// ConfigFiles lists the configuration files of the root module in a tree, and of those that init's record
// lists, as slash paths from rootDir. It fails if one of those modules is not in the tree.
func ConfigFiles(tree *os.Root, rootDir string, record []byte) (names []string, err error) {
	installed, err := ParseModules(record)
	if err != nil {
		return nil, err
	}
	dirs := map[string]bool{".": true}
	for _, m := range installed {
		dirs[path.Clean(m.Dir)] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		info, err := tree.Stat(path.Join(rootDir, dir))
		if err != nil || !info.IsDir() || path.IsAbs(dir) { // opening a pipe would wait
			return nil, fmt.Errorf("the child module in %s lies outside the module's files", dir)
		}
		entries, err := fs.ReadDir(tree.FS(), path.Join(rootDir, dir))
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if disk.IsConfigFile(e) {
				names = append(names, path.Join(dir, e.Name()))
			}
		}
	}
	return names, nil
}

// ReadSetup reads what an init has left in a root module's folder.
func ReadSetup(dir string, root module.Declarations) (*Setup, error) {
	s := &Setup{Packages: map[string]string{}}
	for name, into := range map[string]*[]byte{lockfile.Name: &s.LockFile, disk.BackendRecord: &s.Backend, disk.ModulesRecord: &s.Modules} {
		var err error
		if *into, err = disk.ReadWithin(dir, name); err != nil {
			return nil, err
		}
	}
	installed, err := ParseModules(s.Modules)
	if err != nil {
		return nil, err
	}
	remote := false
	for _, m := range installed {
		if m.Source != "" && !strings.HasPrefix(m.Source, "./") && !strings.HasPrefix(m.Source, "../") {
			remote, s.Private = true, s.Private || m.mayChange(dir, root)
		}
	}
	if !remote {
		return s, nil
	}
	s.ModulesDigest, err = filetree.Digest(filepath.Join(dir, disk.ModulesDir), filepath.Base(disk.ModulesRecord))
	return s, err
}

var (
	pinnedSource = regexp.MustCompile(`[?&](ref=[0-9a-f]{40}|digest=sha256(:|%3A)[0-9a-f]{64})(&|$)`)
	secretSource = regexp.MustCompile(`https?://[^/]*@|sshkey=`)
)

// floats tells whether a remote module's source may give other files tomorrow,
// or holds a password, which has no place in the cache.
func floats(source string) bool {
	return !pinnedSource.MatchString(source) || secretSource.MatchString(source)
}

// CallsFloating tells whether a module, or a local one that it calls, names a source that floats.
func CallsFloating(d module.Declarations) bool {
	return slices.ContainsFunc(d.RemoteModules, func(source string) bool { return floats(source) && !slices.Contains(d.ExactModules, source) })
}

// mayChange tells whether another init of the root module in dir could install other files for a
// remote module, or for those that it calls. The record has a registry's version, but not the
// constraint that chose it.
func (m InstalledModule) mayChange(dir string, root module.Declarations) bool {
	if m.Version == "" && floats(m.Source) || m.Version != "" && CallsFloating(root) {
		return true
	}
	declared, err := module.Inspect(dir, m.Dir)
	return err != nil || CallsFloating(declared)
}

// SetupPath returns the place of the setup with that key.
func (c *Cache) SetupPath(key string) string { return filepath.Join(c.Dir, "setups", key+".json") }

// ModulesPath returns the place of a setup's child modules.
func (c *Cache) ModulesPath(s *Setup) string {
	return filepath.Join(c.Dir, "modules", strings.TrimPrefix(s.ModulesDigest, "sha256:"))
}
