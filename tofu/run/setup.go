package run

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/tofu/module"
)

// What init leaves, relative to the root module.
const (
	backendRecord  = dataDir + "/terraform.tfstate"
	modulesDir     = dataDir + "/modules"
	modulesRecord  = modulesDir + "/modules.json"
	providersLinks = dataDir + "/providers"
)

// choiceLife is how long the versions that one init chose pass for the newest.
const choiceLife = 10 * time.Minute

// setup is the result of an init. It holds nothing of the run that made it: the
// backend is configured by the environment alone.
type setup struct {
	LockFile      []byte
	Backend       []byte
	Modules       []byte
	ModulesDigest string
	// Packages maps paths below .terraform/providers to directories outside any run.
	Packages map[string]string
	// Expires is set if init chose a version that no lock file gave it.
	Expires time.Time `json:",omitzero"`

	private bool // it cannot serve another run
}

// installedModule is an entry of init's record of modules.
type installedModule struct{ Source, Version, Dir string }

// parseModules reads that record, which is nil if init wrote none.
func parseModules(record []byte) ([]installedModule, error) {
	if record == nil {
		return nil, nil
	}
	var installed struct{ Modules []installedModule }
	err := json.Unmarshal(record, &installed)
	return installed.Modules, err
}

func readSetup(dir string, root module.Declarations) (*setup, error) {
	s := &setup{Packages: map[string]string{}}
	for name, into := range map[string]*[]byte{lockName: &s.LockFile, backendRecord: &s.Backend, modulesRecord: &s.Modules} {
		var err error
		if *into, err = readWithin(dir, name); err != nil {
			return nil, err
		}
	}
	installed, err := parseModules(s.Modules)
	if err != nil {
		return nil, err
	}
	remote := false
	for _, m := range installed {
		if m.Source != "" && !strings.HasPrefix(m.Source, "./") && !strings.HasPrefix(m.Source, "../") {
			remote, s.private = true, s.private || m.mayChange(dir, root)
		}
	}
	if !remote {
		return s, nil
	}
	s.ModulesDigest, err = filetree.Digest(filepath.Join(dir, modulesDir), filepath.Base(modulesRecord))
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

// callsFloating tells whether a module, or a local one that it calls, names a source that floats.
func callsFloating(d module.Declarations) bool {
	return slices.ContainsFunc(d.RemoteModules, func(source string) bool { return floats(source) && !slices.Contains(d.ExactModules, source) })
}

// mayChange tells whether another init of the root module in dir could install other files for a
// remote module, or for those that it calls. The record has a registry's version, but not the
// constraint that chose it.
func (m installedModule) mayChange(dir string, root module.Declarations) bool {
	if m.Version == "" && floats(m.Source) || m.Version != "" && callsFloating(root) {
		return true
	}
	declared, err := module.Inspect(dir, m.Dir)
	return err != nil || callsFloating(declared)
}

// setupKey names all that the result of init depends on, or is empty if that is not known.
func (r *Run) setupKey(p *pins) (string, error) {
	m := r.spec.Module
	binary, err := identity(r.tofu.Binary)
	if err != nil || m.Digest == "" {
		return "", err
	}
	var named, stateOnly []string
	for _, required := range m.Declared.Providers {
		named = append(named, shortSource(required.Source))
	}
	for _, address := range r.stored.providers {
		if !slices.Contains(named, shortSource(address)) && !strings.HasPrefix(address, "terraform.io/builtin/") {
			stateOnly = append(stateOnly, address)
		}
	}
	required, err := json.Marshal(r.files.override.Terraform)
	tenant := ""
	if len(m.Declared.RemoteModules) > 0 {
		tenant = m.Pinned.Tenant // another may lack the credentials to download them
	}
	return hashOf(binary, m.Digest, m.Dir, tenant, string(required), stateOnly, r.builtinAddresses(), string(p.file())), err
}

func (c *cache) setupPath(key string) string { return filepath.Join(c.dir, "setups", key+".json") }

func (c *cache) modulesPath(s *setup) string {
	return filepath.Join(c.dir, "modules", strings.TrimPrefix(s.ModulesDigest, "sha256:"))
}

// share offers the run's init to others: under its key, and under the key of the
// runs that will bring the lock file that it made.
func (r *Run) share(c *cache, key string, p *pins) error {
	s := *r.setup
	if key == "" || s.private || bytes.Contains(s.Backend, []byte(r.backend.secret)) {
		return nil
	}
	if s.ModulesDigest != "" {
		err := c.publish(c.modulesPath(&s), func(dir string) error { return copyTree(dir, filepath.Join(r.moduleDir, modulesDir)) })
		if err != nil {
			return err
		}
	}
	save := func(key string) error {
		data, err := json.Marshal(s)
		if err != nil {
			return err
		}
		return replaceFile(c.setupPath(key), data)
	}
	next, err := newPins(p.own, s.LockFile)
	if err != nil {
		return err
	}
	nextKey, err := r.setupKey(next)
	if err == nil {
		err = save(nextKey)
	}
	if err != nil || nextKey == key {
		return err
	}
	before, _ := parseLockFile(p.file())
	if slices.ContainsFunc(r.Providers(), func(v ProviderVersion) bool {
		_, pinned := findEntry(before, v.Address)
		return !pinned
	}) {
		s.Expires = time.Now().Add(choiceLife)
	}
	return save(key)
}

// reuse sets the directory up from the cache, and reports whether it could.
// OpenTofu checks the providers against the lock file whenever it starts.
func (r *Run) reuse(c *cache, key string) bool {
	if key == "" || r.spec.Upgrade {
		return false
	}
	data, _ := os.ReadFile(c.setupPath(key))
	s := new(setup)
	if json.Unmarshal(data, s) != nil || !s.Expires.IsZero() && time.Now().After(s.Expires) {
		return false
	}
	renew(c.setupPath(key))
	c.renewSetup(s)
	if err := r.restore(c, s); err != nil {
		r.dir.runner.o.Logger.Debug("cannot reuse the result of init", "error", err)
		os.RemoveAll(filepath.Join(r.moduleDir, dataDir))
		return false
	}
	r.setup, r.reused = s, true
	return true
}

func (r *Run) restore(c *cache, s *setup) error {
	in := func(name string) string { return filepath.Join(r.moduleDir, name) }
	if err := os.MkdirAll(in(dataDir), 0o700); err != nil {
		return err
	}
	if s.Modules != nil {
		if err := os.MkdirAll(in(modulesDir), 0o700); err != nil {
			return err
		}
	}
	if s.ModulesDigest != "" {
		if err := copyTree(in(modulesDir), c.modulesPath(s)); err != nil {
			return err
		}
	}
	for name, target := range s.Packages {
		if _, err := os.Stat(target); err != nil {
			return err
		}
		if err := link(target, filepath.Join(in(providersLinks), name)); err != nil {
			return err
		}
	}
	for name, data := range map[string][]byte{backendRecord: s.Backend, modulesRecord: s.Modules} {
		if data != nil {
			if err := writeFile(in(name), data); err != nil {
				return err
			}
		}
	}
	return r.writeLockFile(s.LockFile)
}
