package repofile_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/internal/repofile"
	"github.com/nigari-dev/nigari/internal/location"
)

func TestPathsStartFromTheFile(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "100%41 repo")
	path := filepath.Join(dir, repofile.Name)
	for text, want := range map[string]repofile.File{
		"":                                       {Store: filepath.Join(dir, ".nigari")},
		"\ufeff---\r\nnamespace: 007\r\n---\r\n": {Store: filepath.Join(dir, ".nigari"), Namespace: "007"},
		"store: ../shared":                       {Store: filepath.Join(dir, "..", "shared")},
		"store: file://shared":                   {Store: filepath.Join(dir, "shared")},
		"{store: 's3://b/p', key: 'awskms://k'}": {Store: "s3://b/p", Key: "awskms://k"},
		"server: https://nigari.example":         {Server: "https://nigari.example"},
	} {
		want.Path = path
		got, err := repofile.Parse(path, []byte(text))
		if diff := cmp.Diff(&want, got); diff != "" {
			t.Errorf("%q: %v (-want +got):\n%s", text, err, diff)
		}
	}
	f, err := repofile.Parse(path, []byte("key: file://keys/k"))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := location.Path(f.Key); got != filepath.Join(dir, "keys", "k") {
		t.Errorf("the key is at %s", got)
	}
}

func TestFaultNamesItsLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"namespace: a\nstore:":             ":2: store is empty",
		"store: a\nserver: https://b":      ":2: server and store cannot both be set",
		"key: base64key://planted":         ":1: key is the key itself",
		"store: ~/planted":                 "not expanded",
		"store: ${planted}":                "set NIGARI_STORE",
		"namespace: Planted":               ":1: namespace must be",
		"token: planted":                   `unknown field "token"`,
		"store: a\nstore: planted":         ":2: ",
		"store: a\n---\nserver: https://b": "only one document",
		"- planted":                        ":1: ",
	} {
		if _, err := repofile.Parse("/r/.nigari.yaml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "lanted") {
			t.Errorf("%q: %v; want %q", text, err, want)
		}
	}
}

func TestFileThatCannotBeUsedIsNotPassedOver(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs links and Unix's modes")
	}
	for want, prepare := range map[string]func(path string) error{
		"rename it":    func(path string) error { return os.WriteFile(strings.TrimSuffix(path, "aml")+"ml", nil, 0o600) },
		"not a file":   func(path string) error { return os.Mkdir(path, 0o700) },
		"no such file": func(path string) error { return os.Symlink("gone", path) },
		"any user": func(path string) error {
			if err := os.Chmod(filepath.Dir(path), os.ModeSticky|0o777); err != nil {
				return err
			}
			return os.WriteFile(path, nil, 0o600)
		},
	} {
		dir := t.TempDir()
		if err := prepare(filepath.Join(dir, repofile.Name)); err != nil {
			t.Fatal(err)
		}
		if _, err := repofile.Find(filepath.Join(dir, "below")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("store: a\nkey: file://k\nnamespace: n\n")
	f.Add(`{"server": "https://a"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if file, err := repofile.Parse("/r/.nigari.yaml", []byte(text)); err == nil && (file.Store == "") == (file.Server == "") {
			t.Errorf("got %+v", file)
		}
	})
}
