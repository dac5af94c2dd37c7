package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// Tar unpacks a tar stream, which may be compressed with gzip. It reads r to
// its end, so that r can verify itself.
func (t *Tree) Tar(r io.Reader) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	r = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		r = unzipped
	}
	// Headers and padding take time too, though they fill no file.
	bounded := &io.LimitedReader{R: r, N: t.budget.Limits.ArchiveBytes()}
	err := t.tarEntries(tar.NewReader(bounded))
	if err == nil {
		_, err = io.Copy(io.Discard, bounded)
	}
	if bounded.N == 0 {
		return fmt.Errorf("%w: the archive expands past %s", ErrTooLarge, Size(t.budget.Limits.ArchiveBytes()))
	}
	return err
}

func (t *Tree) tarEntries(archive *tar.Reader) error {
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("reading the archive: %w", err)
		}
		if err := t.TarEntry(header, archive); err != nil {
			return err
		}
	}
}

// TarEntry unpacks one entry of a tar stream.
func (t *Tree) TarEntry(header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeXGlobalHeader:
		return t.budget.Spend("", 0)
	case tar.TypeDir:
		return t.Dir(header.Name)
	case tar.TypeReg, tar.TypeGNUSparse:
		return t.File(header.Name, header.Size, header.Mode&0o100 != 0, content)
	case tar.TypeSymlink:
		return t.Link(header.Name, header.Linkname)
	case tar.TypeLink:
		return t.hardLink(header)
	}
	return special(header.Name)
}

// hardLink copies an earlier file, which costs what it will cost whoever copies the tree.
func (t *Tree) hardLink(header *tar.Header) error {
	target, err := t.clean(header.Linkname)
	if err != nil {
		return err
	}
	size, ok := t.sizes[target]
	if !ok {
		return fmt.Errorf("%w: the hard link %.200q names no earlier file", ErrUnsafe, header.Name)
	}
	f, err := t.root.Open(target)
	if err != nil {
		return err
	}
	defer f.Close()
	return t.File(header.Name, size, header.Mode&0o100 != 0, f)
}
