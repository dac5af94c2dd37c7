// Package testtree writes and reads small trees of files, and archives of them, for tests.
package testtree

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files maps slash paths to contents. A content of "-> TARGET" is a link, and
// one that starts with "#!" is executable.
type Files map[string]string

// Dir writes the files into a new temporary directory.
func (files Files) Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	files.Write(t, dir)
	return dir
}

// Write writes the files into dir.
func (files Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name := range files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if content, mode := files.entry(name); mode.IsRegular() {
			check(t, os.WriteFile(path, []byte(content), mode))
		} else {
			check(t, os.Symlink(content, path))
		}
	}
}

// Names returns the paths, sorted.
func (files Files) Names() []string { return slices.Sorted(maps.Keys(files)) }

// Read returns the files and links below dir.
func Read(t testing.TB, dir string) Files {
	t.Helper()
	files := Files{}
	check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		name, _ := filepath.Rel(dir, path)
		if target, err := os.Readlink(path); err == nil {
			files[filepath.ToSlash(name)] = "-> " + target
			return nil
		}
		content, err := os.ReadFile(path)
		files[filepath.ToSlash(name)] = string(content)
		return err
	}))
	return files
}

// Zip returns the files as a zip archive, whatever their names.
func (files Files) Zip(t testing.TB) []byte {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, name := range files.Names() {
		content, mode := files.entry(name)
		header := &zip.FileHeader{Name: name, Method: zip.Deflate}
		header.SetMode(mode)
		w, err := archive.CreateHeader(header)
		check(t, err)
		_, err = io.WriteString(w, content)
		check(t, err)
	}
	check(t, archive.Close())
	return buffer.Bytes()
}

// TarGzip returns the files as a compressed tar archive, whatever their names,
// followed by any further entries, which have no content.
func (files Files) TarGzip(t testing.TB, more ...tar.Header) []byte {
	t.Helper()
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressed)
	for _, name := range files.Names() {
		content, mode := files.entry(name)
		if !mode.IsRegular() {
			check(t, archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: content}))
			continue
		}
		check(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: int64(mode)}))
		_, err := io.WriteString(archive, content)
		check(t, err)
	}
	for _, header := range more {
		check(t, archive.WriteHeader(&header))
	}
	check(t, archive.Close())
	check(t, compressed.Close())
	return buffer.Bytes()
}

func (files Files) entry(name string) (string, fs.FileMode) {
	content := files[name]
	if target, ok := strings.CutPrefix(content, "-> "); ok {
		return target, fs.ModeSymlink | 0o777
	}
	if strings.HasPrefix(content, "#!") {
		return content, 0o755
	}
	return content, 0o644
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
