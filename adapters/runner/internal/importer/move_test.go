//go:build unix

package importer_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	_ "gocloud.dev/blob/s3blob"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nigari": func() { os.Exit(runner.Main("")) }})
}

// TestMoves runs the transcripts in testdata, in which $S3 is a server with the bucket "state".
func TestMoves(t *testing.T) {
	tofu, terragrunt, config, s3 := testenv.Tool(t, "tofu"), testenv.Tool(t, "terragrunt"), testenv.CLIConfig(t), testenv.SeaweedFS(t)
	testscript.Run(t, testscript.Params{
		Dir:                "testdata",
		RequireUniqueNames: true,
		Cmds:               map[string]func(*testscript.TestScript, bool, []string){"edit": edit, "shorter": shorter},
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Vars = append(append(env.Vars, s3.Env...),
				"HOME="+home, "S3="+s3.Endpoint, "AWS_EC2_METADATA_DISABLED=true", "CHECKPOINT_DISABLE=1", "TF_CLI_CONFIG_FILE="+config,
				"TOFU="+tofu, "NIGARI_TOFU="+tofu, "NIGARI_TOFU_MIRROR=off",
				"TERRAGRUNT="+terragrunt, "TG_TF_PATH="+tofu, "TG_NON_INTERACTIVE=true", "TG_NO_AUTO_PROVIDER_CACHE_DIR=true",
				"TG_TELEMETRY_TRACE_EXPORTER=none", "TG_TELEMETRY_METRIC_EXPORTER=none",
			)
			return os.Mkdir(home, 0o700)
		},
	})
}

// edit FILE OLD NEW replaces OLD, which must be there. In NEW, \n ends a line.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("no %q in %s", args[1], args[0])
	}
	text = strings.ReplaceAll(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// shorter MANIFESTS ESTATE... checks that the manifests have no more lines than Terragrunt's files.
func shorter(ts *testscript.TestScript, _ bool, args []string) {
	count := func(extension string, dirs ...string) (lines int) {
		for _, dir := range dirs {
			ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(dir)), ".", func(path string, _ fs.DirEntry, err error) error {
				if filepath.Ext(path) == extension && !strings.Contains(path, ".terra") {
					lines += strings.Count(ts.ReadFile(filepath.Join(dir, path)), "\n")
				}
				return err
			}))
		}
		return lines
	}
	after, before := count(".yaml", args[0]), count(".hcl", args[1:]...)
	ts.Logf("%d lines became %d", before, after)
	if after == 0 || after > before {
		ts.Fatalf("the manifests must have lines, and no more than the estate")
	}
}
