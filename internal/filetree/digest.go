package filetree

import (
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Digest hashes the names and contents of the files and links below dir, less any .git
// directory and the files that except names by their slash paths. Digests are stored.
func Digest(dir string, except ...string) (string, error) {
	h := sha256.New()
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil:
			return err
		case d.IsDir() && d.Name() == ".git":
			return fs.SkipDir
		case d.IsDir() || slices.Contains(except, name):
			return nil
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			fmt.Fprintf(h, "%q -> %q\n", name, target)
			return err
		case !d.Type().IsRegular():
			return fmt.Errorf("%s is not a file, a directory or a link", path)
		}
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		content := sha256.New()
		_, err = io.Copy(content, f)
		fmt.Fprintf(h, "%q %x\n", name, content.Sum(nil))
		return err
	})
	return fmt.Sprintf("sha256:%x", h.Sum(nil)), err
}
