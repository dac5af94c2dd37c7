// Package keptfiles is the archive of the files that a module wrote beside itself, as it is
// stored with the state: a tar archive, compressed with gzip.
package keptfiles

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"
)

// The limits of one archive. Each entry that is left out also takes a place, up to MaxOmitted.
const (
	MaxBytes   = 64 << 20
	MaxEntries = 10_000
	MaxOmitted = 100
)

// maxExpanded allows each entry headers for the longest of paths and links.
const maxExpanded = MaxBytes + (MaxEntries+MaxOmitted)*(12<<10)

// The PAX records of an entry.
const (
	baseRecord    = "NIGARI.base"
	omittedRecord = "NIGARI.omitted"
)

// File is a file, a folder or a link.
type File struct {
	// Path is a clean slash path from the root module's folder. It may start with "..".
	Path    string
	Mode    fs.FileMode
	ModTime time.Time // of a regular file
	Link    string
	Content []byte
	// Base identifies what the module itself had at that path, if it had anything.
	Base string
	// Omitted says why nothing but the path is kept, if that is so.
	Omitted string
}

// Encode returns the same bytes for the same files. For none they are empty, and not nil.
func Encode(files []File) ([]byte, error) {
	if len(files) == 0 {
		return []byte{}, nil
	}
	var data bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(compressed)
	for _, f := range files {
		h := &tar.Header{
			Format: tar.FormatPAX, Typeflag: tar.TypeReg, Name: f.Path, Mode: int64(f.Mode.Perm()),
			Size: int64(len(f.Content)), ModTime: f.ModTime, Linkname: f.Link, PAXRecords: map[string]string{},
		}
		switch {
		case f.Mode.IsDir():
			h.Typeflag = tar.TypeDir
		case f.Link != "":
			h.Typeflag = tar.TypeSymlink
		}
		for record, value := range map[string]string{baseRecord: f.Base, omittedRecord: f.Omitted} {
			if value != "" {
				h.PAXRecords[record] = value
			}
		}
		if err := archive.WriteHeader(h); err != nil {
			return nil, fmt.Errorf("%.200q: %w", f.Path, err)
		}
		if _, err := archive.Write(f.Content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return data.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(data []byte) ([]File, error) {
	if len(data) == 0 {
		return nil, nil
	}
	files, err := decode(data)
	if err != nil {
		return nil, fmt.Errorf("the archive of the module's files: %w", err)
	}
	return files, nil
}

func decode(data []byte) ([]File, error) {
	expanded, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var files []File
	archive, room := tar.NewReader(io.LimitReader(expanded, maxExpanded)), int64(MaxBytes)
	for {
		h, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // which is what ".." may be taken for
			return nil, err
		case !ValidPath(h.Name):
			return nil, fmt.Errorf("%.200q is no path from a module's folder", h.Name)
		case h.Size < 0 || h.Size > room || len(files) == MaxEntries+MaxOmitted:
			return nil, fmt.Errorf("it holds more than %d MiB or %d files", MaxBytes>>20, MaxEntries)
		}
		f := File{Path: h.Name, Mode: fs.FileMode(h.Mode).Perm(), Base: h.PAXRecords[baseRecord], Omitted: h.PAXRecords[omittedRecord]} //nolint:gosec // only nine bits are kept
		switch h.Typeflag {
		case tar.TypeDir:
			f.Mode |= fs.ModeDir
		case tar.TypeSymlink:
			f.Mode, f.Link = f.Mode|fs.ModeSymlink, h.Linkname
		case tar.TypeReg:
			f.ModTime, f.Content = h.ModTime, make([]byte, h.Size)
			room -= h.Size
			if _, err := io.ReadFull(archive, f.Content); err != nil {
				return nil, err
			}
		default:
			return nil, fmt.Errorf("%.200q is not a file, a folder or a link", h.Name)
		}
		files = append(files, f)
	}
}

// Place writes the file at a slash path in a tree, in place of any file or link that is there.
func (f File) Place(tree *os.Root, name string) error {
	if err := tree.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if info, err := tree.Lstat(name); err == nil && info.IsDir() && f.Mode.IsDir() {
		return nil
	}
	if err := tree.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case f.Mode.IsDir():
		return errors.Join(tree.Mkdir(name, 0o700), tree.Chmod(name, f.Mode.Perm()|0o700))
	case f.Link != "":
		return tree.Symlink(f.Link, name)
	}
	// With its own time, it does not pass for newer than what it was built from.
	return errors.Join(tree.WriteFile(name, f.Content, 0o600), tree.Chmod(name, f.Mode), tree.Chtimes(name, f.ModTime, f.ModTime))
}

// ValidPath reports whether name can be a [File.Path].
func ValidPath(name string) bool {
	return name == path.Clean(name) && !path.IsAbs(name) && name != "." && path.Base(name) != ".." && !strings.Contains(name, "\x00")
}
