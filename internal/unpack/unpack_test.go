package unpack_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/internal/unpack"
)

type files = testtree.Files

var small = unpack.Limits{Bytes: 100, Files: 8, Depth: 4}

// extract unpacks either format, and checks that nothing is or leads outside.
func extract(t *testing.T, archive []byte) (dir string, err error) {
	t.Helper()
	outer, _ := filepath.EvalSymlinks(files{"neighbour": ""}.Dir(t))
	dir = filepath.Join(outer, "tree")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	err = unpack.Into(dir, small, func(tree *unpack.Tree) error {
		if bytes.HasPrefix(archive, []byte("PK")) {
			return tree.Zip(bytes.NewReader(archive), int64(len(archive)))
		}
		return tree.Tar(bytes.NewReader(archive))
	})
	for name, content := range testtree.Read(t, outer) {
		target, err := filepath.EvalSymlinks(filepath.Join(outer, name))
		if err == nil && !strings.HasPrefix(target+"/", dir+"/") && (name != "neighbour" || content != "") {
			t.Errorf("%s is %s", name, target)
		}
	}
	return dir, err
}

func rawZip(t *testing.T, header zip.FileHeader, content string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	w, err := archive.CreateRaw(&header)
	if err == nil {
		_, err = w.Write([]byte(content))
	}
	if err := errors.Join(err, archive.Close()); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func TestKeepsLinksAndOnlyTheRunBit(t *testing.T) {
	want := files{"a/b/run": "#!/bin/sh", "a/up": "-> ..", "link": "-> a/b/run", "a/dangling": "-> later"}
	for _, archive := range [][]byte{want.Zip(t), want.TarGzip(t)} {
		dir, err := extract(t, archive)
		if diff := cmp.Diff(want, testtree.Read(t, dir)); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	dir, err := extract(t, files{"./a": "text"}.TarGzip(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "a", Mode: 0o6177}))
	if info, _ := os.Stat(dir + "/b"); err != nil || info.Size() != 4 || info.Mode()&(fs.ModeSetuid|fs.ModeSetgid|0o722) != 0o700 {
		t.Errorf("the hard link: %+v, %v", info, err)
	}
	dir, err = extract(t, rawZip(t, zip.FileHeader{Name: `from\windows`}, ""))
	if diff := cmp.Diff(files{"from/windows": ""}, testtree.Read(t, dir)); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestRefusesInBothFormats(t *testing.T) {
	for name, test := range map[string]struct {
		files files
		want  error
	}{
		"climbing":            {files{"../neighbour": "x"}, unpack.ErrUnsafe},
		"climbing later":      {files{"a/../../neighbour": "x"}, unpack.ErrUnsafe},
		"absolute":            {files{"/no/such": "x"}, unpack.ErrUnsafe},
		"drive":               {files{"C:/x": "x"}, unpack.ErrUnsafe},
		"link out":            {files{"a/link": "-> ../../neighbour"}, unpack.ErrUnsafe},
		"absolute link":       {files{"link": "-> /"}, unpack.ErrUnsafe},
		"file through a link": {files{"a": "-> .", "a/b": "x"}, unpack.ErrUnsafe},
		"link through a link": {files{"a": "-> .", "a/b": "-> ../neighbour"}, unpack.ErrUnsafe},
		"twice":               {files{"a": "1", "./a": "2"}, unpack.ErrUnsafe},
		"size":                {files{"a": strings.Repeat("x", 60), "b": strings.Repeat("x", 41)}, unpack.ErrTooLarge},
		"count":               {files{"a/a/a": "", "b/b/b": "", "c/c/c": ""}, unpack.ErrTooLarge},
		"depth":               {files{"a/b/c/d/e": ""}, unpack.ErrTooLarge},
	} {
		for _, archive := range [][]byte{test.files.Zip(t), test.files.TarGzip(t)} {
			if _, err := extract(t, archive); !errors.Is(err, test.want) {
				t.Errorf("%s in %q: got %v", name, archive[:2], err)
			}
		}
	}
}

func TestChainOfLinksStaysInside(t *testing.T) {
	// As written, "out" passes through "here" to the tree's parent.
	dir, err := extract(t, files{"here": "-> .", "out": "-> here/../neighbour"}.TarGzip(t))
	if got := testtree.Read(t, dir)["out"]; err != nil || got != "-> neighbour" {
		t.Errorf("out is %q, %v", got, err)
	}
}

func TestRefusesCraftedArchives(t *testing.T) {
	var padding bytes.Buffer
	compressed := gzip.NewWriter(&padding)
	if _, err := compressed.Write(make([]byte, 1<<20)); err != nil || compressed.Close() != nil {
		t.Fatal(err)
	}
	pipe := zip.FileHeader{Name: "pipe"}
	pipe.SetMode(fs.ModeNamedPipe)
	crowd := files{}
	for i := range 700 {
		crowd[strings.Repeat("x", i+1)] = ""
	}
	whole := files{"a": "text"}.TarGzip(t)
	for want, archive := range map[string][]byte{
		`"disk" is a device`:    files{}.TarGzip(t, tar.Header{Name: "disk", Typeflag: tar.TypeBlock}),
		`"pipe" is a device`:    rawZip(t, pipe, ""),
		"leads outside":         files{}.TarGzip(t, tar.Header{Name: "a", Typeflag: tar.TypeLink, Linkname: "../neighbour"}),
		"names no earlier file": files{"link": "-> a"}.TarGzip(t, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "link"}),
		`"b" takes it past 100`: files{"a": strings.Repeat("x", 60)}.TarGzip(t, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "a"}),
		"expands past":          padding.Bytes(),
		"lists too many":        crowd.Zip(t),
		`unpacking "liar"`:      rawZip(t, zip.FileHeader{Name: "liar", UncompressedSize64: 1, CompressedSize64: 200}, strings.Repeat("x", 200)),
		`"vast" takes it past`:  rawZip(t, zip.FileHeader{Name: "vast", UncompressedSize64: 1 << 63}, ""),
		"unexpected EOF":        whole[:len(whole)-4],
	} {
		if _, err := extract(t, archive); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("a/b", "-> ..", "c", "-> a/b/..")
	f.Add("a", "-> .", "a/b", "text")
	f.Fuzz(func(t *testing.T, a, first, b, second string) {
		if strings.HasSuffix(a, "/") || strings.HasSuffix(b, "/") || len(a+b) > 1000 {
			t.Skip("archive/zip does not write that")
		}
		_, _ = extract(t, files{a: first, b: second}.Zip(t))
	})
}
