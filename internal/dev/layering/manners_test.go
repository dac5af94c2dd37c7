package layering_test

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func goCommand(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var said strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, &said, append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, &said)
	}
	return string(out)
}

// theProgramsOwn is what only a program may use.
var theProgramsOwn = regexp.MustCompile(`^(os\.(Args|Environ|Getenv|LookupEnv|ExpandEnv|Setenv|Exit|Chdir|Std(in|out|err)|User\w+Dir)|` +
	`log\.\w+|fmt\.Print\w*|slog\.(Default|SetDefault|Debug|Info|Warn|Error)|signal\.\w+|flag\.\w+)$`)

func TestLibraryLeavesTheProcessToItsCaller(t *testing.T) {
	args := []string{"list", "-deps", "-f", `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`, "."}
	for name := range mayImport {
		if name != "adapters/provider" {
			args = append(args, "./"+name)
		}
	}
	files := token.NewFileSet()
	for path := range strings.Lines(goCommand(t, testenv.Root(), args...)) {
		if path = strings.TrimSpace(path); path == "" {
			continue
		}
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if f, ok := node.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == "init" {
				t.Errorf("%s has an init", path)
			}
			if s, ok := node.(*ast.SelectorExpr); ok {
				if from, ok := s.X.(*ast.Ident); ok && imports(file, from.Name) && theProgramsOwn.MatchString(from.Name+"."+s.Sel.Name) {
					t.Errorf("%s uses %s.%s", files.Position(s.Pos()), from.Name, s.Sel.Name)
				}
			}
		}
	}
	if files.Base() < 1<<20 {
		t.Errorf("only %d bytes were read", files.Base())
	}
}

func imports(file *ast.File, name string) bool {
	for _, spec := range file.Imports {
		if filepath.Base(strings.Trim(spec.Path.Value, `"`)) == name {
			return true
		}
	}
	return false
}

func TestAnotherModuleLinksNoHeavyDependency(t *testing.T) {
	program := bytes.NewBufferString("package main\n")
	for name := range strings.FieldsSeq("dag outputs oci state tofu") {
		fmt.Fprintf(program, "import _ %q\n", module+"/"+name)
	}
	binary := testenv.BuildAsAnotherModule(t, fstest.MapFS{"main.go": {Data: []byte(program.String() + "func main() {}\n")}})
	linked := goCommand(t, ".", "version", "-m", binary)
	if !strings.Contains(linked, "dep\t"+module) {
		t.Fatalf("it does not link nigari:\n%s", linked)
	}
	for prefix := range heavy {
		if strings.Contains(linked, "\t"+prefix) {
			t.Errorf("it links %s:\n%s", prefix, linked)
		}
	}
}
