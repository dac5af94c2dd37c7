//go:build unix

package runner_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

// TestTeamScripts runs testdata/team on a store, and again through a server those that are
// not named own-*, which choose their store or server for themselves.
func TestTeamScripts(t *testing.T) {
	files, err := filepath.Glob(filepath.Join("testdata", "team", "*.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	for name, throughServer := range map[string]bool{"store": false, "server": true} {
		t.Run(name, func(t *testing.T) {
			p := scriptParams(t, throughServer)
			p.Cmds["manual"], p.Cmds["units"] = runManual, writeUnits
			p.Cmds["examples"] = func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(os.CopyFS(ts.MkAbs("examples/manifests"), os.DirFS(filepath.Join(testenv.Root(), "examples", "manifests"))))
			}
			p.Files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
				return throughServer && strings.HasPrefix(filepath.Base(file), "own-")
			})
			if setup := p.Setup; throughServer {
				p.Setup = func(env *testscript.Env) error { return errors.Join(setup(env), useServer(env)) }
			}
			testscript.Run(t, p)
		})
	}
}

// units COUNT writes a fleet for Terragrunt, and manifests that adopt it.
func writeUnits(ts *testscript.TestScript, _ bool, args []string) {
	f := fleet.Fleet{Dir: ts.Getenv("WORK"), Count: number(ts, args[0])}
	ts.Check(errors.Join(f.WriteUnits(), f.WriteManifests()))
	for i := range f.Count {
		file := filepath.Join(f.Manifests(), fleet.Name(i)+".yaml")
		edit(ts, []string{file, f.Out(fleet.Nigari), f.Out(fleet.Terragrunt)})
		edit(ts, []string{file, "spec:", `spec:\n  stateFrom: ` + f.UnitState(i)})
	}
}

// manual PAGE follows a page, named from the top of the repository.
// A block that starts with "# PATH" is written to that
// file. In a console block, each command must succeed, and print the lines below it.
func runManual(ts *testscript.TestScript, _ bool, args []string) {
	page := ts.ReadFile(filepath.Join(testenv.Root(), args[0]))
	var fence, language, block string
	for line := range strings.Lines(page) {
		switch {
		case fence == "" && strings.HasPrefix(line, "```"):
			language = strings.Trim(line, "`\n")
			fence, block = strings.Replace(line, language, "", 1), ""
		case line != fence:
			block += line
		case language == "console":
			fence = ""
			for _, step := range strings.Split("\n"+block, "\n$ ")[1:] {
				command, want, _ := strings.Cut(step, "\n")
				ts.Logf("$ %s", command)
				ts.Check(ts.Exec("sh", "-c", command))
				if !transcriptPattern(want).MatchString(steady(ts.ReadFile("stdout"))) {
					ts.Fatalf("%s says that `%s` prints:\n%s", args[0], command, want)
				}
			}
		case !strings.HasPrefix(block, "# "):
			fence = ""
		default:
			fence = ""
			name, _, _ := strings.Cut(strings.TrimPrefix(block, "# "), "\n")
			ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o777))
			ts.Check(os.WriteFile(ts.MkAbs(name), []byte(block), 0o666))
		}
	}
	for _, job := range regexp.MustCompile(`run: (nigari .*\n)`).FindAllStringSubmatch(page, -1) {
		if !strings.Contains(page, "\n$ "+job[1]) {
			ts.Fatalf("%s does not try its job's command %s", args[0], job[1])
		}
	}
}

// steady drops what differs from run to run: IDs, times, and so the columns' widths.
func steady(text string) string {
	text = regexp.MustCompile(`\b([0-9a-f]{16}|(\d+m)?[\d.]+s)\b`).ReplaceAllString(text, "_")
	var lines strings.Builder
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
	return lines.String()
}

func transcriptPattern(want string) *regexp.Regexp {
	return regexp.MustCompile(`\A` + strings.ReplaceAll(regexp.QuoteMeta(steady(want)), "…\n", `(.*\n)+`) + `\z`)
}
