package install_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

var anyWidget = install.Request{Source: "acme/widget"}

// rawZip holds a widget without a run bit, followed by entries that have no content.
func rawZip(t *testing.T, more ...zip.FileHeader) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	f, err := w.Create("terraform-provider-widget")
	if err == nil {
		_, err = f.Write([]byte(program("1.0.0")))
	}
	for _, header := range more {
		if err == nil {
			_, err = w.CreateRaw(&header)
		}
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestUnpackedMirrorIsUsedInPlace(t *testing.T) {
	t.Parallel()
	mirror := unpackedMirror(t, "1.0.0", "1.10.0", "1.9.0")
	o := options(t, installation(filesystem(mirror)))
	if p := wantVersion(t, o, anyWidget, "1.10.0"); !strings.HasPrefix(p.Path, mirror) {
		t.Errorf("%s is not in the mirror", p.Path)
	}
	wantEmptyCache(t, o)
}

func TestReplacedZipInAMirrorIsUnpackedAgain(t *testing.T) {
	t.Parallel()
	mirror := packedMirror(t, "1.0.0", widgetFiles("draft").Zip(t))
	o := options(t, installation(filesystem(mirror)))
	if _, err := open(t, o).Provider(t.Context(), anyWidget); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(mirror, widget, zipName("1.0.0")), rawZip(t), 0o600); err != nil {
		t.Fatal(err)
	}
	wantVersion(t, o, anyWidget, "1.0.0")
}

func TestWhatIsMissingIsNamedWithWhatIsThere(t *testing.T) {
	t.Parallel()
	mirror := unpackedMirror(t, "1.0.0", "1.1.0")
	widgetFiles("2.0.0").Write(t, filepath.Join(mirror, widget, "2.0.0", "plan9_386"))
	widgetFiles("1.0.0").Write(t, filepath.Join(mirror, "registry.terraform.io/acme/gadget/1.0.0", platform))
	o := options(t, installation(filesystem(mirror)))
	for words, request := range map[string]install.Request{
		"the newest are 2.0.0, 1.1.0, 1.0.0":                {Source: "acme/widget", Version: "> 2.0"},
		"only for [plan9_386]":                              {Source: "acme/widget"},
		`did you mean "registry.opentofu.org/acme/widget"?`: {Source: "acme/wigdet"},
		`did you mean "registry.terraform.io/acme/gadget"?`: {Source: "registry.terraform.io/acne/gadget"},
	} {
		wantRefusal(t, o, request, install.ErrNotFound, words)
	}
	wantRefusal(t, options(t, installation(filesystem(mirror+"-gone"))), anyWidget, fs.ErrNotExist, mirror+"-gone")
}

func TestBadArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	t.Parallel()
	device := zip.FileHeader{Name: "null"}
	device.SetMode(fs.ModeDevice | 0o600)
	many := make([]zip.FileHeader, 10_001)
	for n := range many {
		many[n].Name = fmt.Sprint(n)
	}
	outside := filepath.Join(t.TempDir(), "escaped")
	for name, c := range map[string]struct {
		archive []byte
		kind    error
		words   string
	}{
		"parent":     {rawZip(t, zip.FileHeader{Name: "../../../../escaped"}), install.ErrUnsafe, "leads outside"},
		"absolute":   {rawZip(t, zip.FileHeader{Name: outside}), install.ErrUnsafe, "leads outside"},
		"link":       {testtree.Files{"terraform-provider-widget": "-> ../../escaped"}.Zip(t), install.ErrUnsafe, "the link"},
		"device":     {rawZip(t, device), install.ErrUnsafe, "device"},
		"size":       {rawZip(t, zip.FileHeader{Name: "huge", UncompressedSize64: 5 << 30}), install.ErrTooLarge, "4 GiB"},
		"count":      {rawZip(t, many...), install.ErrTooLarge, "10000 files"},
		"depth":      {rawZip(t, zip.FileHeader{Name: strings.Repeat("d/", 40) + "f"}), install.ErrTooLarge, "deep"},
		"no zip":     {[]byte("<html>"), nil, "not a valid zip"},
		"no program": {testtree.Files{"terraform-provider-widgets": "#!"}.Zip(t), nil, "no program named terraform-provider-widget, only [terraform-provider-widgets]"},
	} {
		t.Run(name, func(t *testing.T) {
			o := options(t, installation(filesystem(packedMirror(t, "1.0.0", c.archive))))
			wantRefusal(t, o, anyWidget, c.kind, c.words)
		})
	}
	if _, err := os.Lstat(outside); err == nil {
		t.Errorf("%s was written", outside)
	}
}

func TestNetworkMirrorIsHeldToItsHashes(t *testing.T) {
	t.Parallel()
	archive := rawZip(t, zip.FileHeader{Name: "docs/"})
	unpacked, err := dirhash.HashDir(testtree.Files{"terraform-provider-widget": program("1.0.0")}.Dir(t), "", dirhash.Hash1)
	if err != nil {
		t.Fatal(err)
	}
	packed, err := dirhash.HashZip(filepath.Join(testtree.Files{"a.zip": string(archive)}.Dir(t), "a.zip"), dirhash.Hash1)
	if err != nil || packed == unpacked {
		t.Fatal(packed, err)
	}
	s := testrelease.Start(t)
	for _, hashes := range [][]string{nil, {unpacked}, {packed}, {zh(archive)}, {"h9:future", "h1:other", zh(archive)}} {
		publishToMirror(s, archive, hashes...)
		if p := wantVersion(t, options(t, installation(network(s)), s), anyWidget, "1.0.0"); p.Hashes[0] != unpacked {
			t.Errorf("hashes %q, want %s first", p.Hashes, unpacked)
		}
	}
	for _, hash := range []string{"h1:other", zh(nil), "h9:future"} {
		publishToMirror(s, archive, hash)
		wantRefusal(t, options(t, installation(network(s)), s), anyWidget, install.ErrUnverified, "its source")
	}
}

func TestNetworkMirrorTakesATokenOrAPassword(t *testing.T) {
	t.Parallel()
	s := testrelease.Start(t)
	publishToMirror(s, rawZip(t))
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if _, password, _ := r.BasicAuth(); password == "s3cret" || r.Header.Get("Authorization") == "Bearer s3cret" {
			return false
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	config := installation(network(s))
	wantRefusal(t, options(t, strings.Replace(config, "//", "//me:not-s3cret@", 1), s), anyWidget, install.ErrForbidden, s.Host)
	wantVersion(t, options(t, strings.Replace(config, "//", "//me:s3cret@", 1), s), anyWidget, "1.0.0")
	wantVersion(t, options(t, config+fmt.Sprintf("credentials %q { token = %q }", s.Host, "s3cret"), s), anyWidget, "1.0.0")
}

func TestLockFileChoosesAndVerifies(t *testing.T) {
	t.Parallel()
	archive := widgetFiles("1.0.0").Zip(t)
	config := installation(filesystem(packedMirror(t, "1.0.0", archive)), filesystem(unpackedMirror(t, "1.1.0")))
	locked := func(constraint string, file []byte) install.Request {
		return install.Request{Source: "acme/widget", Version: constraint, LockFile: file}
	}
	warm := options(t, config)
	h1 := wantVersion(t, warm, locked("1.0.0", nil), "1.0.0").Hashes[0]
	windows := append([]byte("\ufeff"), bytes.ReplaceAll(lockFile(widget, "1.0.0", h1), []byte("\n"), []byte("\r\n"))...)
	for _, file := range [][]byte{lockFile(widget, "1.0.0"), lockFile(widget, "1.0.0", "h1:other", h1), lockFile(widget, "1.0.0", zh(archive)), windows} {
		wantVersion(t, options(t, config), locked("~> 1.0", file), "1.0.0")
	}
	wantVersion(t, warm, locked("", lockFile("registry.terraform.io/acme/widget", "1.0.0")), "1.1.0")
	mirror := t.TempDir()
	testtree.Files{
		"registry.opentofu.org/hashicorp/widget/" + zipName("1.0.0"): string(archive),
		"registry.opentofu.org/hashicorp/widget/" + zipName("1.1.0"): string(widgetFiles("1.1.0").Zip(t)),
	}.Write(t, mirror)
	wantVersion(t, options(t, installation(filesystem(mirror))), install.Request{Source: "widget", LockFile: lockFile("registry.terraform.io/hashicorp/widget", "1.0.0", "h1:other")}, "1.0.0")

	for _, file := range [][]byte{lockFile(widget, "1.0.0", "h1:other", zh(nil)), lockFile(widget, "1.1.0", h1)} {
		wantRefusal(t, options(t, config), locked("", file), install.ErrUnverified, "tofu providers lock")
		_, err := open(t, warm).Provider(t.Context(), locked("", file))
		wantError(t, err, install.ErrUnverified, "the lock file")
	}
	for words, request := range map[string]install.Request{
		`has version 1.0.0, which does not meet "~> 1.1"`: locked("~> 1.1", lockFile(widget, "1.0.0")),
		`no version meets "0.9.0"`:                        locked("", lockFile(widget, "0.9.0")),
		`.terraform.lock.hcl:2: "../x" is not a version`:  locked("", lockFile(widget, "../x")),
		".terraform.lock.hcl:9: the provider is locked":   locked("", bytes.Repeat(lockFile(widget, "1.0.0"), 2)),
		`.terraform.lock.hcl:1: unexpected "<"`:           locked("", []byte("<<<<<<< HEAD\n")),
		`.terraform.lock.hcl:1: unexpected "["`:           locked("", []byte("a = "+strings.Repeat("[", 1000))),
	} {
		wantRefusal(t, options(t, config), request, nil, words)
	}
}
