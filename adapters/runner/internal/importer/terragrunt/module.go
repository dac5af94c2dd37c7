package terragrunt

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/partial"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/module"
)

// A rootModule is what a unit runs.
type rootModule struct {
	// source is an estate.Path, an estate.EmptyModule or an address, and nil if there is none to write.
	source any
	// dir holds its files. It is empty if they are not at hand, and problem then says why.
	dir, problem string
	declared     module.Declarations
}

func (m *rootModule) isLocal() bool {
	_, local := m.source.(estate.Path)
	return local
}

func (m *rootModule) has(file string) bool {
	return m.dir != "" && estate.IsFile(filepath.Join(m.dir, file))
}

func (r *reader) moduleOf(ctx context.Context, u *unit) *rootModule {
	b := u.config.one("terraform")
	source := u.text(b, "source")
	if source == "" && !partial.Known(b.value("source")) {
		return &rootModule{problem: "its source is not known"}
	}
	folder := r.folder(source, u.dir)
	if folder != "" && folder != r.onDisk(u.dir) && len(estate.ModuleFiles(folder)) == 0 {
		folder = r.onDisk(u.dir) // it only brings files to the unit's own module
		u.lose(b.at, "the source has no module of its own; copy the files that the unit needs from it")
	}
	if folder != "" && len(estate.ModuleFiles(folder)) == 0 && slices.ContainsFunc(u.config.either("generate"), func(b *block) bool {
		path, _ := partial.String(b.value("path"))
		return estate.IsModuleFile(path)
	}) {
		return &rootModule{source: estate.EmptyModule{}}
	}
	key := folder + "\x00"
	if folder == "" {
		key += source
	}
	if r.modules[key] == nil {
		r.modules[key] = r.inspect(ctx, source, folder)
	}
	return r.modules[key]
}

// credential finds one in a git source, which HoldsPassword does not look at.
var credential = regexp.MustCompile(`://[^/@]*:[^/@]*@|[?&]sshkey=`)

func (r *reader) inspect(ctx context.Context, source, folder string) *rootModule {
	m := &rootModule{source: estate.Path(folder), dir: folder}
	if folder == "" {
		address, err := modsource.Parse(source)
		switch {
		case err != nil:
			return &rootModule{problem: err.Error()}
		case address.Kind == modsource.Path:
			return &rootModule{problem: "there is no folder " + source}
		case address.HoldsPassword() || credential.MatchString(source):
			return &rootModule{problem: modsource.ErrPassword.Error()}
		case r.Fetch == nil:
			return &rootModule{source: source, problem: "the module was not fetched"}
		}
		m.source = source
		if m.dir, err = r.Fetch(ctx, source); err != nil {
			return &rootModule{source: source, problem: "the module cannot be fetched (" + err.Error() + ")"}
		}
	}
	if len(estate.ModuleFiles(m.dir)) == 0 {
		return &rootModule{problem: "it has no source and no .tf file, so there is nothing to run"}
	}
	var err error
	if m.declared, err = module.Inspect(m.dir, "."); err != nil {
		return &rootModule{source: m.source, problem: "the module cannot be read (" + err.Error() + ")"}
	}
	return m
}

// backend returns a unit's, and the folder in which Terragrunt ran OpenTofu for it.
func (r *reader) backend(u *unit) (estate.Backend, string) {
	backend := estate.Backend{Type: "local", At: u.start()}
	take := func(file string, text []byte, at *hcl.Range, holes holes) {
		body, problem := estate.Parse(file, text)
		if problem != nil {
			return
		}
		if found := estate.BackendIn(body, holes.eval); found != nil {
			backend = *found
			if at != nil {
				backend.At = *at
			}
		}
	}
	source, _ := partial.String(u.config.one("terraform").value("source"))
	dirs := []string{r.folder(source, u.dir), r.onDisk(u.dir)}
	if m := r.modules["\x00"+source]; m != nil {
		dirs[0] = m.dir
	}
	for _, dir := range dirs {
		for _, file := range estate.ModuleFiles(dir) {
			data, _ := estate.ReadFile(file) // a run says what is wrong with a module's file
			take(file, data, nil, nil)
		}
	}
	for _, b := range u.config.either("generate") {
		if disabled, _ := partial.String(b.value("disable")); disabled != "true" {
			text, holes := withHoles(b.value("contents"))
			take("", []byte(text), &b.at, holes)
		}
	}
	for _, b := range u.config.either("remote_state") {
		config := b.value("config")
		backend = estate.Backend{Type: u.text(b, "backend"), Config: partial.Attributes(config), At: b.at}
		if !partial.IsObject(config) && !partial.Known(config) {
			backend.Config = map[string]cty.Value{"path": config, "bucket": config, "container_name": config}
		}
	}
	return backend, workingDir(u.dir, backend)
}

// workingDir finds the folder, in Terragrunt's cache, that has the latest local state.
func workingDir(dir string, backend estate.Backend) string {
	found, latest := dir, time.Time{}
	consider := func(folder string) {
		state, _ := backend.State(folder)
		file, _ := state.(estate.Path)
		if info, err := os.Stat(string(file)); err == nil && info.ModTime().After(latest) {
			found, latest = folder, info.ModTime()
		}
	}
	if backend.Type != "local" {
		return dir
	}
	consider(dir)
	_ = filepath.WalkDir(filepath.Join(dir, ".terragrunt-cache"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".terragrunt-cache" {
			return fs.SkipDir
		}
		consider(path)
		return nil
	})
	return found
}
