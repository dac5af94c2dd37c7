package gateway_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var generators = flag.String("generators", "", "the `DIR` in which `make test-clients` has installed the generators of clients")

func TestGeneratedClientsTakeAnObjectThroughItsLife(t *testing.T) {
	if *generators == "" {
		t.Skip("run `make test-clients`")
	}
	s := startSample(t, plainSample+"api: {single_blocks: objects, dry_runs: operations}")
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "clients"))))
	must(os.WriteFile(filepath.Join(dir, "contract.json"), []byte(s.do("GET", "/-/openapi/sample/v1.json", "").want(200).body), 0o600))
	for _, name := range []string{"node_modules", "go.mod", "go.sum"} {
		must(os.Symlink(filepath.Join(*generators, name), filepath.Join(dir, name)))
	}
	for language, steps := range map[string][][]string{
		"TypeScript": {
			{"node_modules/.bin/openapi-typescript", "contract.json", "-o", "contract.d.ts"},
			{"node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "life.mts"},
			{"node", "life.mjs", s.url, adminToken},
		},
		"Go": {
			{filepath.Join(*generators, "oapi-codegen"), "-config", "codegen.yaml", "contract.json"},
			{"go", "run", "life.go", "client.go", s.url, adminToken},
		},
	} {
		t.Run(language, func(t *testing.T) {
			var output []byte
			for _, step := range steps {
				cmd := exec.CommandContext(t.Context(), step[0], step[1:]...)
				cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOPROXY=off")
				var err error
				if output, err = cmd.CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", step[0], err, output)
				}
			}
			// The plan, the size, the revision after a PUT of a GET, the size after a patch, and a read after the deletion.
			if got := strings.TrimSpace(string(output)); got != "create 1 1 2 not_found" {
				t.Errorf("got %s", got)
			}
		})
	}
}
