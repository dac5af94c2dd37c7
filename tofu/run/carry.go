package run

// The files that a module wrote come with its state, and go back with it.

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/keptfiles"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
	"github.com/nigari-dev/nigari/tofu/run/internal/written"
)

// carrier puts kept files back, and gathers them for the store. While a command runs, only
// the backend uses it.
type carrier struct {
	written.Baseline
	dir     *Dir
	waiting []keptfiles.File // those of remote modules, which each init removes
	placed  *initcache.Setup // the init after which they were last put back

	stored []byte            // the archive as the store has it
	doubt  bool              // the store may have another
	wrote  bool              // the command under way has written a state
	seen   []written.Written // what latest was made from
	latest []byte
}

// carryIn puts back the kept files that do not belong to remote modules. It comes before init,
// since they may be configuration.
func (r *Run) carryIn() error {
	files, err := keptfiles.Decode(r.spec.Files)
	if err != nil {
		return err
	}
	l := r.layout
	c := &carrier{dir: r.dir, stored: r.spec.Files, Baseline: written.Baseline{
		Tree: l.tree, Module: l.inTree(l.module), Top: l.inTree(l.top), Source: filepath.Join(r.spec.Module.Root, l.part),
		Stamps: map[string]written.Stamp{},
	}}
	r.carrier = c
	var own []keptfiles.File
	var config []any
	for _, f := range files {
		if c.Downloaded(path.Join(c.Module, f.Path)) {
			c.waiting = append(c.waiting, f)
			continue
		}
		own = append(own, f)
		if ext := path.Ext(strings.TrimSuffix(f.Path, ".json")); ext == ".tf" || ext == ".tofu" {
			config = append(config, f.Path, string(f.Content))
		}
	}
	if config != nil && r.spec.Module.Digest != "" { // so that it shares no init with the module as it came
		r.changeModule(func(m *module.Module) { m.Digest = disk.HashOf(m.Digest, disk.HashOf(config...)) })
	}
	return c.putBack(".", own)
}

// carryInDownloads puts back the rest, once after each init.
func (r *Run) carryInDownloads() error {
	c := r.carrier
	if c.placed == r.setup { // also before the first init
		return nil
	}
	if err := r.checkDataDir(); err != nil {
		return err
	}
	for name := range c.Stamps {
		if c.Downloaded(name) {
			delete(c.Stamps, name)
		}
	}
	c.placed, c.Downloads = r.setup, r.setup.ModulesDigest
	return c.putBack(path.Join(c.Module, disk.ModulesDir), c.waiting)
}

// putBack adds a folder to the baseline, and then writes its kept files.
//
// As in a checkout, the later write wins: a file that an apply wrote stands until the module
// brings something other at that path than it had then.
func (c *carrier) putBack(dir string, files []keptfiles.File) error {
	tree, err := os.OpenRoot(c.dir.path(c.Tree))
	if err != nil {
		return err
	}
	defer tree.Close()
	c.Walk(tree, dir, func(name string, s *written.Stamp) {
		if s != nil {
			c.Stamps[name] = *s
		}
	})
	for _, f := range files {
		name := path.Join(c.Module, f.Path)
		if f.Omitted != "" || !filepath.IsLocal(name) || c.Ours(name) || c.Stamps[name].Mode.IsDir() || c.Base(name) != f.Base || !belowFolders(tree, name) {
			continue
		}
		if err := f.Place(tree, name); err != nil {
			return fmt.Errorf("put back %s, which an earlier apply wrote: %w", f.Path, err)
		}
	}
	return nil
}

// disregard returns what takes into the baseline all that is first written until it is called.
func (c *carrier) disregard() func() {
	tree, err := os.OpenRoot(c.dir.path(c.Tree))
	if err != nil {
		return func() {}
	}
	before := c.Changes(tree)
	return func() {
		defer tree.Close()
		c.Accept(c.Changes(tree), before)
	}
}

// belowFolders reports whether no file or link stands where a path needs a folder.
func belowFolders(tree *os.Root, name string) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := tree.Lstat(dir); err == nil && !info.IsDir() {
			return false
		}
	}
	return true
}

// unstored returns the archive of what is written by now, or nil if the store has just that.
func (c *carrier) unstored() []byte {
	tree, err := os.OpenRoot(c.dir.path(c.Tree))
	if err == nil {
		defer tree.Close()
		if found := c.Changes(tree); c.latest == nil || !slices.Equal(found, c.seen) {
			c.latest, err = c.Archive(tree, found)
			c.seen = found
		}
	}
	if err != nil {
		c.dir.runner.o.Logger.Warn("cannot gather the files that a module wrote", "dir", c.dir.root, "error", err)
		return nil
	}
	if !c.doubt && bytes.Equal(c.latest, c.stored) {
		return nil
	}
	return c.latest
}

// savedCarrier is what recovery needs to gather the files of an apply whose supervisor died.
type savedCarrier struct {
	Baseline written.Baseline
	HadFiles bool
}

// begin comes before a command that may write the state.
func (c *carrier) begin() {
	c.wrote = false
	data, err := json.Marshal(savedCarrier{c.Baseline, c.doubt || len(c.stored) > 0})
	if err == nil {
		err = disk.WriteFile(c.dir.path(baselineFile), data)
	}
	if err != nil {
		c.dir.runner.o.Logger.Warn("a crash would lose the files that this apply writes", "error", err)
	}
}

// leftFiles returns the Files of a [Leftover]. A user's command that wrote no state leaves none,
// so that to look at a Workspace does not change it.
func (d *Dir) leftFiles(rec record, leftState bool) []byte {
	var c *carrier
	if d.run != nil {
		c = d.run.carrier
	} else {
		var saved savedCarrier
		data, _ := os.ReadFile(d.path(baselineFile))
		if json.Unmarshal(data, &saved) != nil {
			return nil
		}
		c = &carrier{Baseline: saved.Baseline, dir: d, doubt: saved.HadFiles}
	}
	if c == nil || rec.Command && !leftState && !c.wrote {
		return nil
	}
	return c.unstored()
}

// carriedState stores the files with each state.
type carriedState struct {
	State
	files   filesWriter
	carrier *carrier
}

// filesWriter is a [State] that keeps files.
type filesWriter interface {
	WriteWithFiles(ctx context.Context, doc, files []byte) error
}

func (s carriedState) Write(ctx context.Context, doc []byte) error {
	c := s.carrier
	c.wrote = true
	files := c.unstored()
	if files == nil {
		return s.State.Write(ctx, doc)
	}
	// The state must not be lost for the sake of the files, so it keeps half of the time for itself.
	deadline, _ := ctx.Deadline() // the backend sets one
	half, cancel := context.WithTimeout(ctx, time.Until(deadline)/2)
	defer cancel()
	if err := s.files.WriteWithFiles(half, doc, files); err != nil {
		c.doubt = true
		return s.State.Write(ctx, doc)
	}
	c.stored, c.doubt = files, false
	return nil
}

// state returns the state for the backend to serve.
func (r *Run) state() State {
	if files, ok := r.spec.State.(filesWriter); ok {
		return carriedState{r.spec.State, files, r.carrier}
	}
	return r.spec.State
}
