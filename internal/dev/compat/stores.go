package compat

import (
	"archive/zip"
	"errors"
	"os"
)

// Keep commits a store to an archive that does not exist yet. One that does is never replaced.
func Keep(archive, store string) error {
	file, err := os.OpenFile(archive, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	w := zip.NewWriter(file)
	return errors.Join(w.AddFS(os.DirFS(store)), w.Close(), file.Close())
}

// Restore unpacks what [Keep] wrote.
func Restore(archive, store string) error {
	r, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer r.Close()
	return os.CopyFS(store, r)
}
