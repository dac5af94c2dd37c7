package compat_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

const (
	module = "github.com/nigari-dev/nigari"
	// exports is rewritten as names are added. released is the API of the first release, and never is.
	exports  = "baseline/exports.zip"
	released = "baseline/exports-format1.zip"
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
func readExports(t *testing.T, file string) (old []*types.Package) {
	archive, err := zip.OpenReader(file)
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

// moved takes the package out of each type's name that has changed packages. No program could name
// the internal ones, and packages workspace and client have an alias for each of the others.
var moved = regexp.MustCompile(regexp.QuoteMeta(module) +
	`/(adapters/runner/internal/(cluster|protocol)|adapters/runner/client|internal/protocol|tofu/server/api|tofu/schedule|tofu/workspace(/model|/driver)?)\.`)

func onlyMoved(message string) bool {
	_, change, _ := strings.Cut(message, ": changed from ")
	from, to, found := strings.Cut(change, " to ")
	return found && moved.ReplaceAllString(from, "") == moved.ReplaceAllString(to, "")
}

func breaks(old, current []*types.Package) (messages []string) {
	changes := apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: old}, &apidiff.Module{Path: module, Packages: current}).Changes
	// apidiff does not look inside a type that has moved, so each is also compared at its new place.
	find := func(packages []*types.Package, path string) *types.Package {
		return packages[slices.IndexFunc(packages, func(p *types.Package) bool { return p.Path() == module+path })]
	}
	for place, former := range map[string]string{
		"/tofu/workspace/model": "/tofu/workspace", "/tofu/workspace/driver": "/tofu/workspace", "/tofu/server/api": "/adapters/runner/client",
	} {
		for _, change := range apidiff.Changes(find(old, former), find(current, place)).Changes {
			if name, gone := strings.CutSuffix(change.Message, ": removed"); !gone || strings.Contains(name, ".") {
				changes = append(changes, change)
			}
		}
	}
	for _, change := range changes {
		if !change.Compatible && !onlyMoved(change.Message) {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

func TestExportedAPIKeepsItsBaseline(t *testing.T) {
	current := publicPackages(t)
	for _, file := range []string{released, exports} {
		for _, message := range breaks(readExports(t, file), current) {
			t.Errorf("%s: %s", file, message)
		}
	}
	if testenv.Writing("baseline") && !t.Failed() {
		writeExports(t, current)
	}
}
