package layering_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// sources returns every package with its files and imports, by its path in the module.
func sources(t *testing.T) map[string]*packages.Package {
	loaded, err := packages.Load(&packages.Config{Dir: testenv.Root(), Mode: packages.NeedName | packages.NeedFiles | packages.NeedImports}, "./...")
	if err != nil || len(loaded) < len(mayImport) {
		t.Fatalf("%d packages were loaded: %v", len(loaded), err)
	}
	byPath := map[string]*packages.Package{}
	for _, p := range loaded {
		byPath[strings.TrimPrefix(p.PkgPath, module+"/")] = p
	}
	return byPath
}

// engineParts are the packages behind the engine, lowest first. Each may import only those before it.
var engineParts = []string{
	"async", "sets", "phrase", "digest", "journal", "gate", "planid", "runidentity",
	"memo", "records", "index", "retention", "runlog", "catalog", "deciding", "slots", "running", "queue",
}

func TestTheEnginesPartsImportOneWay(t *testing.T) {
	const folder = "tofu/workspace/internal/"
	for path, p := range sources(t) {
		part, isPart := strings.CutPrefix(path, folder)
		if !isPart {
			continue
		}
		rank := slices.Index(engineParts, part)
		if rank < 0 {
			t.Errorf("%s is not among the engine's parts", path)
		}
		for imported := range p.Imports {
			if other, isPart := strings.CutPrefix(imported, module+"/"+folder); isPart && slices.Index(engineParts, other) > rank {
				t.Errorf("%s imports %s, which is above it", part, other)
			}
		}
	}
}

// The packages in internal may use state and auth, which are at the bottom themselves, and nothing above those.
func TestSharedInternalPackagesImportNothingAboveThem(t *testing.T) {
	for path, p := range sources(t) {
		if !strings.HasPrefix(path, "internal/") || strings.HasPrefix(path, "internal/dev/") || strings.HasPrefix(path, "internal/test/") {
			continue
		}
		for imported := range p.Imports {
			if name, ok := public(imported); ok && name != "auth" && !strings.HasPrefix(name+"/", "state/") {
				t.Errorf("%s imports %q", path, name)
			}
		}
	}
}

func TestNoPackageHasOver4000Lines(t *testing.T) {
	for path, p := range sources(t) {
		lines := 0
		for _, file := range slices.Concat(p.GoFiles, p.IgnoredFiles) {
			if filepath.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
				continue
			}
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			lines += bytes.Count(data, []byte("\n"))
		}
		if lines > 4000 {
			t.Errorf("%s has %d lines: split it by job", path, lines)
		}
	}
}
