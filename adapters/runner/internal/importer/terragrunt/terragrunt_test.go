package terragrunt_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/estate"
	"github.com/nigari-dev/nigari/adapters/runner/internal/importer/terragrunt"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

const secret = "correct-horse"

// imported returns the notes and the manifests for the estate in a folder's "live".
func imported(t *testing.T, dir string) (notes string, files map[string]string) {
	e, err := terragrunt.Import(t.Context(), filepath.Join(dir, "live"), terragrunt.Options{
		Env: []string{"TOKEN=" + secret, "TF_VAR_from_caller=" + secret, "STAGE=dev"}, LiteralEnv: []string{"STAGE"},
		Fetch: func(_ context.Context, source string) (string, error) {
			if !strings.Contains(source, "acme/app/aws") {
				return "", errors.New("no such module")
			}
			return filepath.Join(dir, "fetched"), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, n := range e.Notes {
		notes += fmt.Sprintf("%s %s:%d: %s\n", map[bool]string{true: "LOST", false: "note"}[n.Lost], estate.Relative(dir, n.File), n.Line, n.Text)
	}
	return notes, e.Files(filepath.Join(dir, "out"), "")
}

func write(t *testing.T, files []txtar.File) (dir string) {
	dir, texts := t.TempDir(), map[string]string{}
	for _, f := range files {
		texts[f.Name] = string(f.Data)
	}
	if err := estate.Write(dir, texts); err != nil {
		t.Fatal(err)
	}
	return dir
}

func archives(t testing.TB) map[string]*txtar.Archive {
	all := map[string]*txtar.Archive{}
	names, _ := filepath.Glob(filepath.Join("testdata", "*.txtar"))
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = archive
	}
	return all
}

// Each archive has an estate, and below out/ what it must give. NIGARI_WRITE=imports writes that part.
func TestEstatesGiveTheseManifestsAndNotes(t *testing.T) {
	for name, archive := range archives(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			got := &txtar.Archive{Comment: archive.Comment}
			got.Files = slices.DeleteFunc(slices.Clone(archive.Files), func(f txtar.File) bool { return strings.HasPrefix(f.Name, "out/") })
			notes, files := imported(t, write(t, got.Files))
			files["notes"] = notes
			for _, file := range slices.Sorted(maps.Keys(files)) {
				got.Files = append(got.Files, txtar.File{Name: "out/" + file, Data: []byte(files[file])})
			}
			if testenv.Writing("imports") {
				if err := os.WriteFile(name, txtar.Format(got), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(txtar.Format(archive)), string(txtar.Format(got))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func FuzzAUnitGivesYAMLWithNoSecret(f *testing.F) {
	for _, archive := range archives(f) {
		for _, file := range archive.Files {
			if strings.HasSuffix(file.Name, ".hcl") {
				f.Add(file.Data, strings.Contains(file.Name, "stack"))
			}
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, isStack bool) {
		if strings.Contains(string(data), "horse") || strings.Contains(string(data), "fileset") {
			t.Skip("it has the secret itself, or could list the whole machine")
		}
		name := map[bool]string{false: "live/a/terragrunt.hcl", true: "live/a/terragrunt.stack.hcl"}[isStack]
		notes, files := imported(t, write(t, []txtar.File{
			{Name: name, Data: data}, {Name: "live/a/main.tf", Data: []byte(`variable "x" {}`)},
			{Name: "live/b/terragrunt.hcl"}, {Name: "live/b/main.tf"}, {Name: "live/root.hcl"},
		}))
		for name, text := range files {
			if strings.Contains(text+notes, secret) {
				t.Errorf("the secret is in:\n%s%s", text, notes)
			}
			first, _, _ := strings.Cut(text, "\n---\n")
			if _, err := manifest.ParseVarFile(name, []byte(first)); err != nil {
				t.Errorf("%v in:\n%s", err, text)
			}
		}
	})
}
