package differential_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/nigari-dev/nigari/adapters/runner"
)

var (
	modules   = flag.String("modules", "", "a `file` with one REPOSITORY//DIR on each line, to compare as well")
	cliConfig = flag.String("cli-config", "", "a `file` of OpenTofu's CLI configuration that installs their providers")
	// providerEnv is the environment that the flag -env gives every run.
	providerEnv = map[string]string{"AWS_EC2_METADATA_DISABLED": "true"}
)

// asNigari is the variable that makes the test's own binary act as nigari.
const asNigari = "NIGARI_DIFFERENTIAL_CHILD"

func TestMain(m *testing.M) {
	if os.Getenv(asNigari) != "" {
		os.Exit(runner.Main(""))
	}
	flag.Func("env", "a `NAME=VALUE` for their providers; repeatable", func(pair string) error {
		name, value, _ := strings.Cut(pair, "=")
		providerEnv[name] = value
		return nil
	})
	os.Exit(m.Run())
}

// A verdict says how one way of nigari's differed from plain tofu.
type verdict struct {
	way         string
	differences []string
	printed     string
}

func (v verdict) String() string {
	return fmt.Sprintf("%s, %d facts differ:\n%s\n\nnigari printed:\n%s",
		v.way, len(v.differences), strings.Join(v.differences[:min(10, len(v.differences))], "\n"), v.printed)
}

// compare runs a subject in every way, and returns a verdict on each of nigari's.
func compare(t *testing.T, s subject, plain *trial) []verdict {
	ways := []string{"on a store", "through a server"}
	trials := []*trial{onAStore(t, s), throughAServer(t, s)}
	var repeats []*trial
	// A random choice among few values can come out the same several times.
	excused := func(name, ours string) bool {
		for i := range 8 {
			if i == len(repeats) {
				repeats = append(repeats, byPlainTofu(t, s))
			}
			if unsteady(ours, plain.facts[name], repeats[i].facts[name]) {
				return true
			}
			if ours == "" || plain.facts[name] == "" {
				break
			}
		}
		return false
	}
	var verdicts []verdict
	for i, r := range trials {
		v := verdict{way: ways[i], printed: r.printed.String()}
		for _, name := range plain.facts.differing(r.facts) {
			ours, theirs := r.facts[name], plain.facts[name]
			if !excused(name, ours) {
				v.differences = append(v.differences, fmt.Sprintf("%s is %.200s, and %.200s under plain tofu", name, cmp.Or(ours, "absent"), cmp.Or(theirs, "absent")))
			}
		}
		verdicts = append(verdicts, v)
	}
	return verdicts
}

// unsteady reports whether two runs of plain tofu disagree on a fact, as they do on what is random or
// tells the time or the absolute path. That excuses any value of ours, but not its absence if both had one.
func unsteady(ours, once, again string) bool {
	return once != again && (ours != "" || once == "" || again == "")
}

// TestOurModules takes each archive in testdata for a repository. Its comment has a line
// "module: DIR". If it also has "differs: TEXT", the results must differ, and nigari must print TEXT.
func TestOurModules(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(files) == 0 {
		t.Fatalf("there are no modules: %v", err)
	}
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txtar"), func(t *testing.T) {
			t.Parallel()
			s, word := unpack(t, file)
			plain := byPlainTofu(t, s)
			if plain.facts["destroy succeeds"] != "true" {
				t.Fatalf("plain tofu failed:\n%s", &plain.printed)
			}
			for _, v := range compare(t, s, plain) {
				switch {
				case word == "" && v.differences != nil:
					t.Error(v)
				case word != "" && (v.differences == nil || !strings.Contains(v.printed, word)):
					t.Errorf("want a difference, and the words %q; %s", word, v)
				}
			}
		})
	}
}

func unpack(t *testing.T, file string) (s subject, word string) {
	archive, err := txtar.ParseFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(archive.Comment)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ": "); key {
		case "module":
			s.dir = value
		case "differs":
			word = value
		}
	}
	s.repository = filepath.Join(t.TempDir(), "estate")
	if err := txtar.Write(archive, s.repository); err != nil {
		t.Fatal(err)
	}
	// An archive has no empty folders and no modes, so its setup.sh may add them.
	setup := &trial{T: t, root: s.repository, env: os.Environ()}
	if _, ok := setup.run(".", "sh", "-ec", "git init -q; test ! -f setup.sh || . ./setup.sh"); !ok {
		t.Fatal(&setup.printed)
	}
	return s, word
}

var warningOrError = regexp.MustCompile(`(?im)^\W*(\w+:? )?(warning|error):`)

// TestOtherModules fails where nigari differs in silence. It logs the other differences, for a
// person to judge whether nigari's words explain them.
func TestOtherModules(t *testing.T) {
	if *modules == "" {
		t.Skip("name a list of modules with -modules")
	}
	list, err := os.ReadFile(*modules)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(list)) {
		repository, dir, _ := strings.Cut(strings.TrimSpace(line), "//")
		s := subject{repository, dir}
		t.Run(filepath.Join(filepath.Base(repository), dir), func(t *testing.T) {
			t.Parallel()
			plain := byPlainTofu(t, s)
			if plain.facts["first succeeds"] != "true" {
				t.Skipf("plain tofu cannot apply it:\n%s", &plain.printed)
			}
			for _, v := range compare(t, s, plain) {
				switch {
				case v.differences == nil:
				case warningOrError.MatchString(v.printed):
					t.Log("reported: ", v)
				default:
					t.Error("silent: ", v)
				}
			}
		})
	}
}
