package run

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// IdentityDir is where a run here finds the files of [Run.WriteIdentityFiles]. An isolated one cannot write to it.
func (d *Dir) IdentityDir() string { return d.path(identityDir) }

// SetIdentityEnv replaces [Spec.IdentityEnv], from the next [Run.SetCredentials] on. Unlike
// credentials, these variables are not masked: they name roles and files.
func (r *Run) SetIdentityEnv(env map[string]string) { r.spec.IdentityEnv = env }

// WriteIdentityFiles adds or replaces files in [Dir.IdentityDir], each in one step, and masks their
// content. It may be called while another method runs.
func (r *Run) WriteIdentityFiles(files map[string]string) error {
	err := os.MkdirAll(r.dir.IdentityDir(), 0o700)
	for name, content := range files {
		r.mask.Add(content)
		err = errors.Join(err, disk.ReplaceFile(filepath.Join(r.dir.IdentityDir(), filepath.Base(name)), []byte(content)))
	}
	return err
}
