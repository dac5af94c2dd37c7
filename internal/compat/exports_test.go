package compat_test

import (
	"bytes"
	"go/token"
	"go/types"
	"os"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"

	"github.com/nigari-dev/nigari/internal/testenv"
)

const (
	module  = "github.com/nigari-dev/nigari"
	exports = "baseline/exports.bin"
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

func TestExportedAPIKeepsItsBaseline(t *testing.T) {
	current := publicPackages(t)
	var old []*types.Package
	data, err := os.ReadFile(exports)
	if err == nil {
		old, err = gcexportdata.ReadBundle(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{})
	}
	if err != nil && (data != nil || !testenv.Writing("baseline")) {
		t.Fatal(err)
	}
	for _, change := range apidiff.ModuleChanges(&apidiff.Module{Path: module, Packages: old}, &apidiff.Module{Path: module, Packages: current}).Changes {
		if !change.Compatible {
			t.Error(change.Message)
		}
	}
	if testenv.Writing("baseline") && !t.Failed() {
		var out bytes.Buffer
		if err := gcexportdata.WriteBundle(&out, nil, current); err != nil { // with no positions, it names no path
			t.Fatal(err)
		}
		if err := os.WriteFile(exports, out.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
