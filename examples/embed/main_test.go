package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestAppliesTheExampleManifests(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(testenv.Tool(t, "tofu"))+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	var out strings.Builder
	if err := apply(t.Context(), []string{filepath.Join(testenv.Root(), "examples", "manifests")}, &out); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); !strings.Contains(got, "app: Applied\naddresses = [\n  \"10.20.0.20\"") || strings.Contains(got, "password") {
		t.Errorf("it printed:\n%s", got)
	}
}
