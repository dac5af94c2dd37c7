//go:build unix

package runner_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// unisolated lets the scripts' modules, and the wrapper of OpenTofu, write to $WORK.
const unisolated = "NIGARI_NO_ISOLATION=true"

// TestScriptsThroughServer runs the transcripts of TestScripts again, each against a
// `nigari serve` of its own. Those about local processes or the store's files skip themselves.
// It takes a representative part of them, unless NIGARI_TEST_ALL_SCRIPTS is set.
func TestScriptsThroughServer(t *testing.T) {
	p := scriptParams(t, true)
	if p.Dir = "testdata"; os.Getenv("NIGARI_TEST_ALL_SCRIPTS") == "" {
		p.Dir = ""
		for name := range strings.FieldsSeq("approval awkward-outputs bad-input cycle delete expressions interrupt local-state placeholder questions sharing state terminal yaml-words") {
			p.Files = append(p.Files, filepath.Join("testdata", name+".txtar"))
		}
	}
	setup := p.Setup
	p.Setup = func(env *testscript.Env) error {
		if err := setup(env); err != nil {
			return err
		}
		return useServer(env)
	}
	testscript.Run(t, p)
}

// useServer starts a server, and leaves the script with a token for it, and no OpenTofu.
func useServer(env *testscript.Env) error {
	const admin = "a-token-for-the-operator"
	log := filepath.Join(env.WorkDir, ".home", "serve.log")
	out, err := os.Create(log)
	if err != nil {
		return err
	}
	defer out.Close()
	server := exec.Command("nigari", "serve", "--listen", "127.0.0.1:0", "--drain-timeout", "0s")
	server.Dir, server.Stdout, server.Stderr = filepath.Dir(log), out, out
	server.Env = append(slices.Clone(env.Vars), "NIGARI_ADMIN_TOKEN="+admin, unisolated)
	if err := server.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() { _ = server.Wait(); close(ended) }()
	env.Defer(func() {
		_ = server.Process.Signal(syscall.SIGTERM)
		<-ended
		if text, _ := os.ReadFile(log); !server.ProcessState.Success() || regexp.MustCompile("level=ERROR|panic").Match(text) {
			env.T().Fatal(fmt.Sprintf("the server ended with %v:\n%s", server.ProcessState, text))
		}
	})
	url, err := awaitServer(log, ended)
	if err != nil {
		return err
	}

	env.Setenv("NIGARI_SERVER", url)
	env.Setenv("NIGARI_TOFU", "no-tofu-here")
	env.Setenv("NIGARI_STORE", filepath.Join(env.WorkDir, ".home", "no-store-here"))
	issue := exec.Command("nigari", "token", "create", "alice", "--role", "admin", "--elevated")
	issue.Env = append(slices.Clone(env.Vars), "NIGARI_TOKEN="+admin)
	token, err := issue.Output()
	env.Setenv("NIGARI_TOKEN", strings.TrimSpace(string(token)))
	env.Values[jobsKey{}].(*jobs).environ = env.Vars
	return err
}

// awaitServer returns the URL that a server writes to its log.
func awaitServer(log string, ended <-chan struct{}) (string, error) {
	for deadline := time.After(patience); ; {
		text, _ := os.ReadFile(log)
		if match := regexp.MustCompile(`msg=serving url=(\S+) `).FindSubmatch(text); match != nil {
			return string(match[1]), nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		return "", errors.New("the server has not started:\n" + string(text))
	}
}

// serve JOB [VARIABLE=VALUE...] [FLAG...] starts a server as a job, and points the script's commands at it.
func serveCommand(ts *testscript.TestScript, args []string) {
	flags := slices.IndexFunc(append(slices.Clone(args), "-"), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	start(ts, slices.Concat([]string{args[0], unisolated}, args[1:flags], []string{"nigari", "serve", "--listen", "127.0.0.1:0"}, args[flags:]))
	url, err := awaitServer(ts.MkAbs(args[0]+".out"), jobNamed(ts, args[0]).done)
	ts.Check(err)
	ts.Setenv("NIGARI_SERVER", url)
}

// probe PATH STATUS asks the server until it answers with that status, and prints the answer.
func probe(ts *testscript.TestScript, args []string) {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		answer, err := http.Get(ts.Getenv("NIGARI_SERVER") + args[0])
		ts.Check(err)
		body, err := io.ReadAll(answer.Body)
		ts.Check(errors.Join(err, answer.Body.Close()))
		if answer.StatusCode == number(ts, args[1]) {
			fmt.Fprintf(ts.Stdout(), "%s", body)
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("the answer is %s: %s", answer.Status, body)
		}
	}
}
