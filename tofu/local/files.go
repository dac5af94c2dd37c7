package local

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/internal/localstate"
	"github.com/nigari-dev/nigari/internal/yamlfile"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// maxSmallFile bounds a secret's value and a lock file.
const maxSmallFile = 1 << 20

// fileReader adds to a bundle the files and variables that its manifests name.
type fileReader struct {
	reach
	bundle *workspace.Bundle
	// vars holds each file of variables by its path, so that it is parsed and faulted once.
	vars map[string]varFile
}

type varFile struct {
	values    map[string]manifest.Value
	spellings map[string]cty.Value
}

func parseVarFile(name string, data []byte) (file varFile, err error) {
	file.values, err = manifest.ParseVarFile(name, data)
	if extension := strings.ToLower(filepath.Ext(name)); err == nil && (extension == ".yaml" || extension == ".yml") {
		if documents, _ := yamlfile.Parse(name, data); len(documents) > 0 {
			file.spellings = documents[0].Spellings()
		}
	}
	return file, err
}

// addTo lays the file over those that come before it.
func (f varFile) addTo(files *workspace.Files) {
	if files.Vars == nil {
		files.Vars, files.Spellings = map[string]manifest.Value{}, map[string]manifest.Value{}
	}
	for name, value := range f.values {
		files.Vars[name] = value
		delete(files.Spellings, name)
		if typed, ok := f.spellings[name]; ok {
			files.Spellings[name] = manifest.Value{Value: typed}
		}
	}
}

func (r *fileReader) fault(fault ...*manifest.Error) {
	r.bundle.Faults = append(r.bundle.Faults, fault...)
}

// secret moves the values that are on this machine into the Secret's data, and returns the
// files that they came from.
func (r *fileReader) secret(s *manifest.Secret) (files []string) {
	for key, from := range s.From {
		var value []byte
		var err error
		switch {
		case from.Env != "":
			value = []byte(environ.Get(r.env, from.Env))
			if len(value) == 0 {
				err = fmt.Errorf("the environment variable %s is empty or not set", from.Env)
			}
		case from.File != "":
			files = append(files, pathFrom(s.Origin.Dir, from.File))
			value, err = r.readFile(files[len(files)-1], maxSmallFile)
		default:
			continue
		}
		if err != nil {
			r.fault(s.Errorf("from."+key, "%s: %v", key, err))
			continue
		}
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		s.Data[key] = value
		delete(s.From, key)
	}
	return files
}

func (r *fileReader) workspace(ws *manifest.Workspace) {
	files, spec := workspace.Files{}, ws.Spec
	read := func(field, path string, limit int64) []byte {
		data, err := r.readFile(pathFrom(ws.Origin.Dir, path), limit)
		if err != nil {
			r.fault(ws.Errorf(field, "%s: %v", field, err))
		}
		return data
	}
	for i, name := range spec.VarFiles {
		path := pathFrom(ws.Origin.Dir, name)
		if _, seen := r.vars[path]; !seen {
			var err error
			data := read(fmt.Sprintf("spec.varFiles[%d]", i), name, manifest.MaxSize)
			r.vars[path], err = parseVarFile(pathFrom(filepath.Dir(ws.Origin.File), name), data)
			if faults, ok := errors.AsType[manifest.Errors](err); ok && data != nil {
				r.fault(faults...)
			}
		}
		r.vars[path].addTo(&files)
	}
	if spec.LockFile != "" {
		files.LockFile = r.text(ws, "spec.lockFile", read("spec.lockFile", spec.LockFile, maxSmallFile))
	}
	if spec.StateFrom != "" && !strings.Contains(spec.StateFrom, "://") {
		files.State = read("spec.stateFrom", spec.StateFrom, state.DefaultMaxSize)
	}
	if r.allows(pathFrom(ws.Origin.Dir, spec.Module.Source)) {
		files.LocalStates = localStates(ws)
	}
	r.bundle.Files[ws.Metadata.Key()] = files
}

// localStates returns the states in a local module's folder that a Workspace leaves unadopted.
func localStates(ws *manifest.Workspace) []string {
	spec := ws.Spec
	if !namesFolder(ws) || spec.StateFrom != "" || spec.Backend == manifest.BackendReplace {
		return nil
	}
	states := localstate.Find(pathFrom(ws.Origin.Dir, spec.Module.Source))
	for i, name := range states {
		states[i] = filepath.ToSlash(filepath.Join(spec.Module.Source, name))
	}
	return states
}

// text undoes what an editor or a checkout on Windows does to a file.
func (r *fileReader) text(ws *manifest.Workspace, field string, data []byte) []byte {
	clean, err := yamlfile.Clean(data)
	if err != nil {
		r.fault(ws.Errorf(field, "%s: %v", field, err))
	}
	return clean
}

func pathFrom(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (r reach) readFile(path string, limit int64) ([]byte, error) {
	if !r.allows(path) {
		return nil, errors.New("it lies outside the files that were given")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tooLarge := fmt.Errorf("%s is larger than %d MiB", path, limit>>20)
	if info, err := f.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, nil
}

// sourceOf identifies the paths that manifests were read from, the same in every checkout.
// Standard input has no identity.
func sourceOf(paths []string) string {
	if slices.Contains(paths, "-") {
		return ""
	}
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = withinCheckout(path)
	}
	slices.Sort(names)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(names, "\x00"))))[:16]
}

// withinCheckout returns a path from the top of its git checkout, or else from the root.
func withinCheckout(path string) string {
	path, _ = filepath.Abs(path)
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return filepath.ToSlash(filepath.Base(dir) + strings.TrimPrefix(path, dir))
		}
	}
	return path
}
