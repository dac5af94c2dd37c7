package provider_test

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const (
	generator = "github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs@v0.25.0"
	pages     = "docs/provider"
	snippets  = "examples/provider/registry"
	stamp     = "testdata/registry.sha256"
)

var generate = flag.Bool("generate", false, "write the registry's pages")

// The stamp covers all that goes into the pages, and the pages, so CI need not build their generator.
func TestTheRegistryPagesAreCurrent(t *testing.T) {
	if *generate {
		p := (&server{t: t}).project("tofu", "")
		p.configure("")
		schema := strings.Replace(p.run("providers schema -json", 0), "registry.opentofu.org/nigari-dev/nigari", "nigari", 1)
		cmd := exec.Command("go", "run", generator, "generate", "--provider-name", "nigari", "--providers-schema", write(t, p.dir, "schema.json", schema),
			"--examples-dir", snippets, "--rendered-website-dir", pages)
		cmd.Dir = testenv.Root()
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	h := sha256.New()
	sure(t, json.NewEncoder(h).Encode([]any{generator, start(t, nil).schema}))
	root := os.DirFS(testenv.Root())
	for _, dir := range []string{pages, snippets} {
		sure(t, fs.WalkDir(root, dir, func(name string, d fs.DirEntry, err error) error {
			if err != nil || d.IsDir() || strings.HasPrefix(d.Name(), ".") {
				return err
			}
			text, err := fs.ReadFile(root, name)
			fmt.Fprintf(h, "%q %q\n", name, strings.ReplaceAll(string(text), "\r", ""))
			return err
		}))
	}
	want := fmt.Sprintf("%x", h.Sum(nil))
	if *generate {
		write(t, ".", stamp, want+"\n")
	}
	if got, _ := os.ReadFile(stamp); strings.TrimSpace(string(got)) != want {
		t.Errorf("%s is stale, or was edited by hand: run `make docs`", pages)
	}
}

func TestTheRegistrySnippetsAreValid(t *testing.T) {
	t.Parallel()
	p := (&server{t: t}).project("tofu", "")
	files, _ := filepath.Glob(filepath.Join(testenv.Root(), snippets, "*", "*", "*.tf"))
	if len(files) != 15 {
		t.Fatalf("found %v", files)
	}
	for i, file := range append(files, filepath.Join(testenv.Root(), snippets, "provider", "provider.tf")) {
		text, err := os.ReadFile(file)
		sure(t, err)
		write(t, p.dir, fmt.Sprintf("%d.tf", i), string(text))
	}
	p.run("validate", 0)
}
