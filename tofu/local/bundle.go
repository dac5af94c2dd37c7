package local

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/nigari-dev/nigari/internal/filetree"
	"github.com/nigari-dev/nigari/internal/modsource"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// LoadOptions configure [Load].
type LoadOptions struct {
	manifest.Options
	// Exclude holds folders to leave out of local modules, such as the store.
	Exclude []string
	// Env is the environment from which a Secret's from.env is read.
	Env []string
	// Edit, if set, may change the objects before anything that they name is read.
	Edit func(*manifest.Set)
}

// Load reads the manifests in files and folders, and digests their local modules. Whatever
// is wrong with them is in the bundle's Faults, which the engine reports with its own.
func Load(paths []string, o LoadOptions) *workspace.Bundle {
	set, err := manifest.Load(paths, o.Options)
	if set != nil && o.Edit != nil {
		o.Edit(set)
	}
	b := bundle(set, err, reach{env: o.Env, exclude: o.Exclude})
	b.Source = sourceOf(paths)
	return b
}

// reach is what manifests may use of this machine.
type reach struct {
	env, exclude []string
	// root, if set, is the one folder that they may read.
	root string
}

func (r reach) allows(path string) bool {
	return r.root == "" || filetree.Within(r.root, filepath.Clean(path))
}

// bundle adds to manifests, and to the error that came with them, what they name on this machine.
func bundle(set *manifest.Set, err error, within reach) *workspace.Bundle {
	b := &workspace.Bundle{Set: set, Snapshots: map[string]func() (io.ReadCloser, error){}, Files: map[manifest.Key]workspace.Files{}}
	if set == nil {
		b.Set = &manifest.Set{}
	}
	if faults, ok := errors.AsType[manifest.Errors](err); ok {
		b.Faults = faults
	} else if err != nil {
		b.Faults = manifest.Errors{{Message: err.Error()}}
	}

	// A file that holds a secret is no part of a module that it lies in.
	o := module.PackOptions{Exclude: slices.Clone(within.exclude), Within: within.root}
	files := &fileReader{bundle: b, reach: within, vars: map[string]varFile{}}
	for _, s := range b.Set.Secrets {
		o.Exclude = append(o.Exclude, pathFrom(s.Origin.Dir, filepath.Base(s.Origin.File)))
		o.Exclude = append(o.Exclude, files.secret(s)...)
	}
	for _, ws := range b.Set.Workspaces {
		files.workspace(ws)
	}

	packModules(b, o)
	return b
}

// packed is the digest of one local module, for all the Workspaces that take the same files of it.
type packed struct {
	source  string
	options module.PackOptions
	digest  string
	err     error
}

// packModules gives each Workspace with a local module its digest, and the bundle its snapshot.
func packModules(b *workspace.Bundle, o module.PackOptions) {
	var packing errgroup.Group
	packing.SetLimit(runtime.GOMAXPROCS(0))
	distinct, modules := map[string]*packed{}, make([]*packed, len(b.Set.Workspaces))
	for i, ws := range b.Set.Workspaces {
		m := ws.Spec.Module
		if !namesFolder(ws) {
			continue
		}
		if !m.IsLocal() {
			address, _ := modsource.Parse(m.Source)
			b.Faults = append(b.Faults, ws.Errorf("spec.module.source",
				"%s is a folder here, and a local module has no version or tag; for the remote module write %s", m.Source, address))
			continue
		}
		p := &packed{source: sourceFrom(ws.Origin.Dir, m.Source), options: o}
		p.options.Given = module.GivenBy(m.Include, manifest.Unwrapped(ws.Spec.KnownVars(b.Files[ws.Metadata.Key()].Vars)))
		key := fmt.Sprintf("%q %#v", p.source, p.options.Given)
		if distinct[key] == nil {
			distinct[key] = p
			packing.Go(func() error {
				p.digest, p.err = module.Pack(io.Discard, p.source, p.options)
				return nil
			})
		}
		modules[i] = distinct[key]
	}
	_ = packing.Wait() // each error is its module's

	for i, ws := range b.Set.Workspaces {
		switch p, m := modules[i], &ws.Spec.Module; {
		case p == nil:
		case m.Digest != "" && m.Digest != p.digest: // it names a stored snapshot
		case p.err != nil:
			b.Faults = append(b.Faults, ws.Errorf("spec.module.source", "%v", p.err))
		default:
			m.Digest, b.Snapshots[p.digest] = p.digest, snapshot(p.source, p.digest, p.options)
		}
	}
}

func namesFolder(ws *manifest.Workspace) bool {
	m := ws.Spec.Module
	return modsource.IsFolder(ws.Origin.Dir, m.Source, m.Version != "")
}

// sourceFrom resolves a local source from a folder, and keeps the "//" that marks a wider root.
func sourceFrom(dir, source string) string {
	root, subdir, wide := strings.Cut(source, "//")
	root = pathFrom(dir, root)
	if wide {
		return root + "//" + subdir
	}
	return root
}

// snapshot packs the module again as it is read, so that no copy is held or left on disk.
func snapshot(source, digest string, o module.PackOptions) func() (io.ReadCloser, error) {
	return func() (io.ReadCloser, error) {
		r, w := io.Pipe()
		go func() {
			again, err := module.Pack(w, source, o)
			if err == nil && again != digest {
				err = fmt.Errorf("%s changed while it was being read; try again", source)
			}
			w.CloseWithError(err)
		}()
		return r, nil
	}
}
