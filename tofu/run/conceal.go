package run

// OpenTofu takes a backend only from a file in the module's folder, where fileset and
// archive_file would find it. But a plan or an apply sets its backend up and reads its variable
// files, then asks for the state, and only then loads the configuration that it evaluates. So
// those files are moved out of the folder while that request waits for its answer.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// evaluatesOnce reports whether OpenTofu, given these arguments, keeps to that order.
func evaluatesOnce(args []string) bool {
	return len(args) > 0 && slices.Contains([]string{"plan", "apply", "destroy", "refresh", "console"}, args[0])
}

// readyBackend comes before each command, and done after it. args are OpenTofu's, or nil for
// another program.
func (r *Run) readyBackend(args []string) (done func(), err error) {
	names := []string{filepath.Base(r.files.BackendFile()), disk.BackendRecord}
	if r.concealed {
		if err := r.reveal(names); err != nil {
			return nil, fmt.Errorf("put the run's backend back: %w", err)
		}
	}
	r.concealed = r.spec.FormerDir == "" && evaluatesOnce(args)
	if r.concealed {
		variables := filepath.Base(r.files.Stem) + ".auto.tfvars.json" // each command that needs it writes it
		r.backend.beforeRead(sync.OnceValue(func() error { return r.conceal(append(names, variables)) }))
	}
	return func() { r.backend.beforeRead(nil) }, nil
}

// conceal and reveal only rename, which a full disk allows.
func (r *Run) conceal(names []string) error {
	root, err := os.OpenRoot(r.dir.root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err := root.Rename(path.Join(r.layout.module, name), path.Join(concealedDir, path.Base(name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// An OpenTofu that starts meanwhile, as from a wrapper, must fail rather than use an empty
	// local state. No listing of files shows an empty folder.
	_ = root.Mkdir(path.Join(r.layout.module, disk.BackendRecord), 0o700)
	return nil
}

func (r *Run) reveal(names []string) error {
	if err := r.checkDataDir(); err != nil {
		return err
	}
	for _, name := range names {
		from, to := r.dir.path(path.Join(concealedDir, path.Base(name))), filepath.Join(r.moduleDir, name)
		if !disk.Exists(from) {
			continue
		}
		if err := errors.Join(disk.RemoveTree(to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
			return err
		}
		if err := os.Rename(from, to); err != nil {
			return err
		}
	}
	return nil
}
