package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestDemoAppliesTheExampleFromARegistry(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	path := filepath.Dir(testenv.Tool(t, "tofu")) + string(filepath.ListSeparator) + os.Getenv("PATH")
	err = demo(t.Context(), filepath.Join(testenv.Root(), "examples", "manifests"), path, out)
	printed, _ := os.ReadFile(out.Name())
	for _, want := range []string{"sha256:", `"10.20.1.20"`, "url = <sensitive>", "3 unchanged"} {
		if err != nil || !strings.Contains(string(printed), want) {
			t.Fatalf("%v; want %q in:\n%s", err, want, printed)
		}
	}
}
