package compat_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const (
	module  = "github.com/nigari-dev/nigari"
	exports = "baseline/exports.zip"
)

func publicPackages(t *testing.T) (public []*types.Package) {
	loaded, err := packages.Load(&packages.Config{Dir: testenv.Root(), Mode: packages.NeedName | packages.NeedTypes}, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load: ", err)
	}
	for _, p := range loaded {
		if p.Name != "main" && !strings.Contains(p.PkgPath+"/", "/internal/") && !strings.Contains(p.PkgPath, "/examples/") {
			public = append(public, p.Types)
		}
	}
	return public
}

// readExports reads an archive of export data, with a file for each package.
func readExports(t *testing.T) (old []*types.Package) {
	archive, err := zip.OpenReader(exports)
	if errors.Is(err, fs.ErrNotExist) && testenv.Writing("baseline") {
		return nil
	}
	check(t, err)
	defer archive.Close()
	for _, entry := range archive.File {
		r, err := entry.Open()
		check(t, err)
		p, err := gcexportdata.Read(r, token.NewFileSet(), map[string]*types.Package{}, strings.TrimSuffix(entry.Name, ".export"))
		check(t, err)
		old = append(old, p)
	}
	return old
}

func writeExports(t *testing.T, current []*types.Package) {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, p := range current {
		w, err := archive.Create(p.Path() + ".export")
		check(t, err)
		check(t, gcexportdata.Write(w, nil, p)) // with no positions, it names no path
	}
	check(t, archive.Close())
	check(t, os.WriteFile(exports, data.Bytes(), 0o644))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// moved has the former and the present path of each internal package whose types showed in a
// released signature. No program could name the former, so the move breaks none.
var moved = strings.NewReplacer(
	"/adapters/runner/internal/cluster.", "/tofu/schedule.",
	"/adapters/runner/internal/protocol.", "/internal/protocol.",
)

func onlyMoved(message string) bool {
	_, change, _ := strings.Cut(message, ": changed from ")
	from, to, found := strings.Cut(change, " to ")
	return found && moved.Replace(from) == to
}

func TestExportedAPIKeepsItsBaseline(t *testing.T) {
	current := publicPackages(t)
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: readExports(t)}, &apidiff.Module{Path: module, Packages: current}).Changes {
		if !change.Compatible && !onlyMoved(change.Message) {
			t.Error(change.Message)
		}
	}
	if testenv.Writing("baseline") && !t.Failed() {
		writeExports(t, current)
	}
}
