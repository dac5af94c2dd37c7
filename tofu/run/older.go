package run

// What differs among the binaries that a run may use, beside the flags, which package cli knows.

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// spellOutImports gives Terraform 1.5 the IDs themselves. It evaluates nothing in an import
// block, and would import the text of the reference.
func (r *Run) spellOutImports(ctx context.Context) error {
	if len(r.spec.Imports) == 0 {
		return nil
	}
	release, err := r.tofu.Release(ctx)
	if err != nil || release.Since("1.6", "1.6") {
		return err
	}
	for i, imp := range r.spec.Imports {
		r.files.Imports.Imports[i].ID = imp.ID
	}
	return nil
}

// checkRelease refuses the plan of a binary that is too old, or that cannot have seen the module.
func (r *Run) checkRelease(ctx context.Context) error {
	release, err := r.tofu.Release(ctx) // the plan has told it
	if err != nil || release.Since("1.8", "") {
		return err
	}
	if err := release.Check(); err != nil {
		return err
	}
	entries, err := os.ReadDir(filepath.Join(r.spec.Module.Root, filepath.FromSlash(r.spec.Module.Dir)))
	if err != nil {
		return err
	}
	// With our files alone, it has planned to destroy everything.
	if !slices.ContainsFunc(entries, isTerraformFile) {
		return fmt.Errorf("the module has only .tofu files, which %s does not read; use OpenTofu 1.8 or later", release)
	}
	return nil
}

func isTerraformFile(e os.DirEntry) bool {
	return disk.IsConfigFile(e) && strings.HasSuffix(strings.TrimSuffix(e.Name(), ".json"), ".tf")
}

// offerEncryptionVariables serves an apply by OpenTofu 1.8 to 1.10, until undo is called. Those
// take no -var-file with a saved plan, and yet make the state's key from the variables before they
// open the plan. A passphrase would be missing or, worse, be its variable's default.
func (r *Run) offerEncryptionVariables(ctx context.Context) (undo func(), err error) {
	release, err := r.tofu.Release(ctx)
	if err != nil || !release.Since("1.8", "") || release.Since("1.11", "") {
		return func() {}, err
	}
	if environ.Get(r.tofu.Env, "TF_ENCRYPTION") == "" && !r.survey()().MayName("key_provider") {
		return func() {}, nil
	}
	return r.offerVariables()
}

// offerVariables puts the variables where every command reads them unasked, until undo is called.
func (r *Run) offerVariables() (undo func(), err error) {
	file := r.files.Stem + ".auto.tfvars.json"
	return func() {
		if r.checkModuleDir() == nil {
			os.Remove(file)
		}
		if root, err := os.OpenRoot(r.dir.root); err == nil {
			_ = root.Remove(filepath.Join(concealedDir, filepath.Base(file)))
			root.Close()
		}
	}, disk.WriteFile(file, r.files.Variables)
}
