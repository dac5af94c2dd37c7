package release_test

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// This finds in seconds what `make cross` finds in minutes, unless the fault is a dependency's or the linker's.
func TestEveryPlatformPassesTheTypeChecker(t *testing.T) {
	root, files := testenv.Root()+string(filepath.Separator), gotoken.NewFileSet()
	var parsed sync.Map // of *ast.File, by name
	parse := func(_ *gotoken.FileSet, name string, text []byte) (*ast.File, error) {
		if file, ok := parsed.Load(name); ok {
			return file.(*ast.File), nil
		}
		file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
		if err == nil && !strings.HasPrefix(name, root) {
			dropBodies(file)
		}
		parsed.Store(name, file)
		return file, err
	}
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			ours, err := packages.Load(&packages.Config{
				Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedTypesSizes | packages.NeedSyntax,
				Dir:  root, Env: append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), Fset: files, ParseFile: parse,
			}, "./adapters/cmd/...")
			if err != nil || len(ours) != 3 {
				t.Fatalf("%s/%s has the programs %v: %v", system, arch, ours, err)
			}
			for p := range packages.Postorder(ours) {
				if strings.HasPrefix(p.PkgPath+"/", "github.com/nigari-dev/nigari/") && len(p.Errors) > 0 {
					t.Errorf("%s/%s: %v", system, arch, p.Errors)
				}
			}
		}
	}
}

func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			function.Body = nil
		}
	}
}
