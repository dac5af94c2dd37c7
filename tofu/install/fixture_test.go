package install_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

const (
	platform = runtime.GOOS + "_" + runtime.GOARCH
	widget   = "registry.opentofu.org/acme/widget"
)

type object = map[string]any

func program(version string) string { return "#!/bin/sh\necho " + version + "\n" }

func widgetFiles(version string) testtree.Files {
	return testtree.Files{"terraform-provider-widget_v" + version: program(version), "docs/README.md": "A widget.\n"}
}

func zipName(version string) string {
	return "terraform-provider-widget_" + version + "_" + platform + ".zip"
}

func zh(archive []byte) string { return fmt.Sprintf("zh:%x", sha256.Sum256(archive)) }

// unpackedMirror returns a filesystem mirror of acme/widget.
func unpackedMirror(t testing.TB, versions ...string) string {
	dir := t.TempDir()
	for _, version := range versions {
		widgetFiles(version).Write(t, filepath.Join(dir, widget, version, platform))
	}
	return dir
}

func packedMirror(t testing.TB, version string, archive []byte) string {
	return testtree.Files{widget + "/" + zipName(version): string(archive)}.Dir(t)
}

// publishToMirror puts acme/widget 1.0.0 on a network mirror at /mirror/.
func publishToMirror(s *testrelease.Site, archive []byte, hashes ...string) {
	const version = "1.0.0"
	base := "/mirror/" + widget + "/"
	s.PutJSON(base+"index.json", object{"versions": object{version: object{}}})
	s.PutJSON(base+version+".json", object{"archives": object{platform: object{"url": zipName(version), "hashes": hashes}}})
	s.Put(base+zipName(version), archive)
}

// publishToRegistry makes 1.2.0 the newest of acme/widget in a registry. edit may change its description.
func publishToRegistry(t testing.TB, s *testrelease.Site, archive []byte, edit func(download object)) {
	const version = "1.2.0"
	sums := append(testrelease.Sum(zipName(version), archive), testrelease.Sum("terraform-provider-widget_"+version+"_plan9_386.zip", nil)...)
	s.PutJSON("/.well-known/terraform.json", object{"modules.v1": "/modules/", "login.v1": object{"client": "x"}, "providers.v1": "/v1/providers/"})
	s.PutJSON("/v1/providers/acme/widget/versions", object{"versions": []object{{"version": version}, {"version": "0.0.1"}}})
	s.Put("/files/package.zip", archive)
	s.Put("/files/SHA256SUMS", sums)
	s.Put("/files/SHA256SUMS.sig", s.Key.Sign(sums))
	download := object{
		"protocols": []string{"5.0"}, "os": runtime.GOOS, "arch": runtime.GOARCH, "filename": zipName(version),
		"shasum": zh(archive)[3:], "download_url": "/files/package.zip?signed=s3cret",
		"shasums_url": "/files/SHA256SUMS", "shasums_signature_url": "/files/SHA256SUMS.sig",
		"signing_keys": signingKeys(testrelease.NewKey(t), s.Key),
	}
	if edit != nil {
		edit(download)
	}
	s.PutJSON("/v1/providers/acme/widget/"+version+"/download/"+runtime.GOOS+"/"+runtime.GOARCH, download)
}

func signingKeys(keys ...*testrelease.Key) object {
	list := []object{}
	for _, key := range keys {
		list = append(list, object{"ascii_armor": key.Armor()})
	}
	return object{"gpg_public_keys": list}
}

func installation(methods ...string) string {
	return "provider_installation {\n" + strings.Join(methods, "\n") + "\n}\n"
}

func filesystem(dir string) string { return fmt.Sprintf("filesystem_mirror { path = %q }", dir) }
func network(s *testrelease.Site) string {
	return fmt.Sprintf("network_mirror { url = %q }", s.URL+"/mirror/")
}

// options have an empty cache and that CLI configuration, trust the sites, and reach loopback alone.
func options(t testing.TB, config string, sites ...*testrelease.Site) install.Options {
	dir := testtree.Files{"tofurc": config}.Dir(t)
	o := install.Options{
		Dir: dir, CacheDir: filepath.Join(dir, "cache"),
		Env: []string{"TF_CLI_CONFIG_FILE=" + filepath.Join(dir, "tofurc"), "XDG_DATA_DIRS=" + dir},
	}
	for _, s := range sites {
		o.CAFiles = append(o.CAFiles, s.CAFile)
	}
	if sites == nil {
		o.Transport = hosts{}
	}
	return o
}

// hosts is a transport that answers for public names in memory, and dials only loopback.
type hosts map[string]http.Handler

func (h hosts) RoundTrip(r *http.Request) (*http.Response, error) {
	if plainhttp.Loopback(r.URL.Host) {
		return http.DefaultTransport.RoundTrip(r)
	}
	if h[r.URL.Host] == nil {
		return nil, errors.New("no route to " + r.URL.Host)
	}
	answer := httptest.NewRecorder()
	h[r.URL.Host].ServeHTTP(answer, r)
	resp := answer.Result()
	resp.Request = r
	return resp, nil
}

func open(t testing.TB, o install.Options) *install.Installer {
	installer := install.New(o)
	t.Cleanup(func() { installer.Close() })
	return installer
}

// wantVersion checks that a request gives that version's program, which can be run.
func wantVersion(t *testing.T, o install.Options, r install.Request, version string) *install.Provider {
	t.Helper()
	p, err := open(t, o).Provider(t.Context(), r)
	if err != nil {
		t.Fatal(err)
	}
	if p.Version != version {
		t.Fatalf("version %s, want %s", p.Version, version)
	}
	wantProgram(t, p.Path, version)
	return p
}

func wantProgram(t *testing.T, path, version string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil || string(content) != program(version) {
		t.Fatalf("%s holds %q (%v), want the program of %s", path, content, err, version)
	}
	if info, _ := os.Stat(path); !filepath.IsAbs(path) || runtime.GOOS != "windows" && info.Mode()&0o100 == 0 {
		t.Fatalf("%s is not the absolute path of an executable", path)
	}
}

// wantError checks an error's kind, if there is one, and its words. No error may hold a secret.
func wantError(t *testing.T, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "s3cret") {
		t.Fatalf("error %v\nwant %v with %q", err, kind, words)
	}
}

// wantRefusal checks that a request fails and leaves nothing in the cache.
func wantRefusal(t *testing.T, o install.Options, r install.Request, kind error, words string) {
	t.Helper()
	_, err := open(t, o).Provider(t.Context(), r)
	wantError(t, err, kind, words)
	wantEmptyCache(t, o)
}

func wantEmptyCache(t *testing.T, o install.Options) {
	t.Helper()
	_ = filepath.WalkDir(o.CacheDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(path)) != "locks" {
			t.Errorf("the cache holds %s", path)
		}
		return err
	})
}

func lockFile(address, version string, hashes ...string) []byte {
	var list strings.Builder
	for _, hash := range hashes {
		fmt.Fprintf(&list, "    %q,\n", hash)
	}
	return fmt.Appendf(nil, "# A comment.\nprovider %q {\n  version = %q\n  constraints = \">= 0.1\"\n  hashes = [\n%s  ]\n}\n", address, version, &list)
}
