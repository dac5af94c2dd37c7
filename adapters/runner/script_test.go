//go:build unix

package runner_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/dev/fleet"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nigari": func() { os.Exit(runner.Main("")) }})
}

// TestScripts runs the transcripts in testdata with the real OpenTofu, which is $TOFU.
// nigari reaches it through a wrapper that appends "PID COMMAND" to $WORK/calls.
// Only the scripts named store-* know that the store is a directory.
func TestScripts(t *testing.T) {
	p := scriptParams(t, false)
	p.Dir = "testdata"
	testscript.Run(t, p)
}

// scriptParams gives scripts their commands, and the condition [server].
func scriptParams(t *testing.T, throughServer bool) testscript.Params {
	tofu, config := testenv.Tool(t, "tofu"), testenv.CLIConfig(t)
	registry := testregistry.Start(t)
	commands := map[string]func(*testscript.TestScript, bool, []string){}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "capture": capture, "edit": edit, "nowhere": nowhere, "fleet": fleetCommand, "hold": hold, "registry": privateRegistry,
		"start": start, "await": await, "type": typeKeys, "signal": signalJob, "ends": ends, "killtofu": killTofu,
		"publish": publishProvider, "releases": serveReleases, "tool": tool, "serve": serveCommand, "probe": probe,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return testscript.Params{
		Condition: func(condition string) (bool, error) {
			if condition != "server" {
				return false, fmt.Errorf("unknown condition %q", condition)
			}
			return throughServer, nil
		},
		Cmds:               commands,
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			own := filepath.Join(env.WorkDir, ".home")
			wrapper := filepath.Join(own, "tofu")
			env.Vars = append(env.Vars,
				"HOME="+own, "USER=alice", "TERM=xterm", "GORACE=atexit_sleep_ms=0", "CHECKPOINT_DISABLE=1",
				"TF_CLI_CONFIG_FILE="+config, "TOFU="+tofu, "REGISTRY="+registry.Host,
				"NIGARI_TOFU="+wrapper, "NIGARI_TOFU_MIRROR=off", "NIGARI_CACHE_DIR="+filepath.Join(own, "cache"),
				"NIGARI_STORE="+filepath.Join(env.WorkDir, ".nigari"), "NIGARI_NO_SHORTCUTS="+os.Getenv("NIGARI_NO_SHORTCUTS"),
			)
			env.Values[jobsKey{}] = &jobs{byName: map[string]*job{}, environ: env.Vars}
			env.Values[testKey{}] = env.T()
			script := fmt.Sprintf("#!/bin/sh\necho \"$$ $1\" >>'%s/calls'\nexec '%s' \"$@\"\n", env.WorkDir, tofu)
			return errors.Join(os.Mkdir(own, 0o700), os.WriteFile(wrapper, []byte(script), 0o700))
		},
	}
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

func checkStatus(ts *testscript.TestScript, err error, want string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != number(ts, want) {
		ts.Fatalf("exit status %d, want %s", got, want)
	}
}

// exits STATUS COMMAND... runs a command that must end with that status.
func exits(ts *testscript.TestScript, args []string) {
	checkStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

// capture VARIABLE PATTERN [FILE] keeps the pattern's group, from standard output by default.
func capture(ts *testscript.TestScript, args []string) {
	file := append(args, "stdout")[2]
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(file))
	if match == nil {
		ts.Fatalf("no match for %#q in %s", args[1], file)
	}
	ts.Setenv(args[0], match[1])
}

// edit FILE OLD NEW replaces every OLD, of which there must be one. In NEW, \n ends a line.
func edit(ts *testscript.TestScript, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("no %q in %s", args[1], args[0])
	}
	text = strings.ReplaceAll(text, args[1], strings.ReplaceAll(args[2], `\n`, "\n"))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}

// nowhere DIR TEXT... checks that there are files under DIR, and that none holds any TEXT.
func nowhere(ts *testscript.TestScript, args []string) {
	files := 0
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		files++
		data, err := os.ReadFile(path)
		for _, text := range args[1:] {
			if bytes.Contains(data, []byte(text)) {
				return fmt.Errorf("%s holds %q", path, text)
			}
		}
		return err
	}))
	if files == 0 {
		ts.Fatalf("no files in %s", args[0])
	}
}

// fleet write|check COUNT writes a fleet under $WORK, or checks what it left.
func fleetCommand(ts *testscript.TestScript, args []string) {
	f := fleet.Fleet{Dir: ts.Getenv("WORK"), Count: number(ts, args[1])}
	switch args[0] {
	case "write":
		ts.Check(f.WriteManifests())
	case "check":
		ts.Check(f.Check(fleet.Nigari))
	default:
		ts.Fatalf("unknown action %q", args[0])
	}
}

type testKey struct{}

// registry starts the real docker-registry, with TLS and a password. It sets $REGISTRY,
// $CA and $PASSWORD, and $LOGGED_IN to a home folder whose Docker is logged in.
func privateRegistry(ts *testscript.TestScript, _ []string) {
	docker := testregistry.StartDocker(ts.Value(testKey{}).(testing.TB))
	ts.Setenv("REGISTRY", docker.Host)
	ts.Setenv("CA", docker.CAFile)
	ts.Setenv("PASSWORD", testregistry.Password)
	ts.Setenv("LOGGED_IN", docker.Home)
}

// hold NAME LOCK_ID locks a Workspace's state as a third party would.
func hold(ts *testscript.TestScript, args []string) {
	ctx := context.Background()
	backend, err := filestate.Open(filepath.Join(ts.Getenv("WORK"), ".nigari"))
	ts.Check(err)
	store, err := state.Open(ctx, backend, state.Options{})
	ts.Check(err)
	_, err = store.Lock(ctx, "states/default/"+args[0], state.LockInfo{ID: args[1], Who: "bob@laptop", Operation: "OperationTypeApply"})
	ts.Check(err)
}
