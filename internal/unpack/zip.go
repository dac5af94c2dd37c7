package unpack

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

const madeOnUnix = 3

// Zip unpacks a zip archive. One that declares more than the limits allow is
// refused before anything is written.
func (t *Tree) Zip(r io.ReaderAt, size int64) error {
	index := &meteredReader{r: r, left: int64(t.budget.Limits.WithDefaults().Files)*512 + 1<<17}
	archive, err := zip.NewReader(index, size)
	if err != nil {
		return fmt.Errorf("reading the archive: %w", err)
	}
	index.off = true
	trial := t.budget
	for _, f := range archive.File {
		// Some Windows tools separate with backslashes.
		if f.CreatorVersion>>8 != madeOnUnix {
			f.Name = strings.ReplaceAll(f.Name, `\`, "/")
		}
		if err := trial.Spend(strings.TrimSuffix(f.Name, "/"), int64(f.UncompressedSize64)); err != nil {
			return err
		}
	}
	for _, f := range archive.File {
		if err := t.zipEntry(f); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) zipEntry(f *zip.File) error {
	mode := f.Mode()
	if mode.IsDir() || strings.HasSuffix(f.Name, "/") {
		return t.Dir(f.Name)
	}
	if mode.Type()&^fs.ModeSymlink != 0 {
		return special(f.Name)
	}
	content, err := f.Open()
	if err != nil {
		return fmt.Errorf("unpacking %.200q: %w", f.Name, err)
	}
	defer content.Close()
	if mode.IsRegular() {
		return t.File(f.Name, int64(f.UncompressedSize64), mode&0o100 != 0, content)
	}
	target, err := io.ReadAll(io.LimitReader(content, maxLinkBytes+1))
	if err != nil {
		return fmt.Errorf("unpacking %.200q: %w", f.Name, err)
	}
	return t.Link(f.Name, string(target))
}

// meteredReader bounds the list of files, which archive/zip holds in memory whole.
type meteredReader struct {
	r    io.ReaderAt
	left int64
	off  bool
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	m.left -= int64(len(p))
	if m.left < 0 && !m.off {
		return 0, fmt.Errorf("%w: it lists too many files", ErrTooLarge)
	}
	return m.r.ReadAt(p, offset)
}
