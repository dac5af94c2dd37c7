package soak_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/adapters/runner"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

var (
	kills = flag.Int("kills", 6, "how many signals to send")
	seed  = flag.Uint64("seed", 1, "chooses the signals and their moments")
)

// The test's own binary is the nigari that it kills.
func TestMain(m *testing.M) {
	if os.Getenv("NIGARI_SOAK_CHILD") != "" {
		os.Exit(runner.Main(""))
	}
	os.Exit(m.Run())
}

// Each release replaces a file whose name is random, so one that is created twice leaves a
// file that no state names. The provisioner keeps the apply going after the file is made.
const module = `
variable "dir" {}
variable "name" {}
variable "release" {}
variable "parent" { default = "" }

resource "random_id" "id" {
  byte_length = 8
  keepers     = { release = var.release }
}

resource "local_file" "thing" {
  filename = "${var.dir}/${var.name}.${random_id.id.hex}"
  content  = "${var.release} ${var.parent}"
}

resource "terraform_data" "settle" {
  triggers_replace = local_file.thing.id
  provisioner "local-exec" { command = "sleep 0.2" }
}

output "id" { value = random_id.id.hex }
`

// members are the Workspaces. The first is the parent of the others.
var members = []string{"root", "left", "right"}

type soak struct {
	*testing.T
	dir     string
	env     []string
	rand    *rand.Rand
	engine  *nigari.Engine
	release int
	// serials holds the highest serial that the store was seen to hold for each member.
	serials map[string]uint64
	tally   map[string]int
}

func TestKillsLoseNoState(t *testing.T) {
	dir := t.TempDir()
	s := &soak{T: t, dir: dir, rand: rand.New(rand.NewPCG(*seed, 0)), serials: map[string]uint64{}, tally: map[string]int{}}
	s.env = []string{
		"NIGARI_SOAK_CHILD=1", "GORACE=atexit_sleep_ms=0", "PATH=" + os.Getenv("PATH"), "HOME=" + dir, "NIGARI_TOFU_MIRROR=off",
		"NIGARI_TOFU=" + testenv.Tool(t, "tofu"), "TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t),
	}
	s.write("module/main.tf", module)
	s.edit()
	s.nigari("apply", "-f", "fleet.yaml")
	var err error
	if s.engine, err = nigari.Open(t.Context(), nigari.Options{Store: filepath.Join(dir, ".nigari"), CacheDir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	defer s.engine.Close()

	for sent := 0; sent < *kills; {
		for range min(1+s.rand.IntN(4), *kills-sent) {
			if s.edit(); s.applyAndKill() {
				sent++
			}
			s.checkStore()
		}
		s.checkCloud(s.converge())
	}
	t.Logf("seed %d: %v", *seed, s.tally)
}

func (s *soak) write(name, text string) {
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *soak) edit() {
	s.release++
	var text strings.Builder
	for i, name := range members {
		fmt.Fprintf(&text, "---\napiVersion: nigari.dev/v1alpha1\nkind: Workspace\nmetadata: {name: %s}\nspec:\n  module: {source: ./module}\n", name)
		fmt.Fprintf(&text, "  vars: {dir: %q, name: %s, release: %d}\n", filepath.Join(s.dir, "cloud"), name, s.release)
		if i > 0 {
			text.WriteString("  varsFrom: [{workspaceOutputRef: {name: root, output: id}, varName: parent}]\n")
		}
	}
	s.write("fleet.yaml", text.String())
}

// command has a deadline, so that a lock that sticks fails the test.
func (s *soak) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.Context(), 5*time.Minute)
	s.Cleanup(cancel)
	self, _ := os.Executable()
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// nigari runs a command that must not fail, and reports whether it left nothing waiting.
func (s *soak) nigari(args ...string) bool {
	cmd := s.command(args...)
	out, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 3 {
		s.Fatalf("nigari %s: exit %d\n%s", strings.Join(args, " "), code, out)
	}
	return cmd.ProcessState.Success()
}

// applyAndKill waits for a random one of the apply's tofu processes, and a little longer. It
// reports whether the victim was still there to be signalled.
func (s *soak) applyAndKill() bool {
	cmd := s.command("apply", "-f", "fleet.yaml")
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	// Half the kills aim at an apply, where there is something to lose.
	word, nth := "tofu", 1+s.rand.IntN(6)
	if s.rand.IntN(2) == 0 {
		word, nth = "\x00apply\x00", 1+s.rand.IntN(2)
	}
	var seen []int
	for len(seen) < nth {
		select {
		case <-ended:
			return false
		case <-time.After(5 * time.Millisecond):
		}
		for _, pid := range tofus(cmd.Process.Pid, word) {
			if !slices.Contains(seen, pid) {
				seen = append(seen, pid)
			}
		}
	}
	// A handle keeps the signal from reaching a later process with the same ID.
	tofu, _ := os.FindProcess(seen[nth-1])
	defer func() { _ = tofu.Release() }()
	time.Sleep(time.Duration(s.rand.IntN(500)) * time.Millisecond)

	victim, name := cmd.Process, "nigari"
	if s.rand.IntN(2) == 0 {
		victim, name = tofu, "tofu"
	}
	signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGINT}[s.rand.IntN(2)]
	err := victim.Signal(signal)
	<-ended
	if err == nil {
		s.tally[name+" "+signal.String()]++
	}
	return err == nil
}

// tofus returns the tofu processes below one of ours whose command line has the word.
func tofus(parent int, word string) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			line, _ := os.ReadFile("/proc/" + child + "/cmdline")
			program, _, _ := bytes.Cut(line, []byte{0})
			if filepath.Base(string(program)) != "tofu" {
				pids = append(pids, tofus(pid, word)...)
			} else if bytes.Contains(line, []byte(word)) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

func key(name string) manifest.Key {
	return manifest.Key{Namespace: manifest.DefaultNamespace, Name: name}
}

// checkStore holds that no state is corrupt, forked, or older than one that was acknowledged.
func (s *soak) checkStore() {
	for _, name := range members {
		history, err := s.engine.StateHistory(s.Context(), key(name))
		if err != nil {
			s.Fatal(err)
		}
		for i, version := range history {
			if version.Side || version.Lineage != history[0].Lineage || i > 0 && version.Serial >= history[i-1].Serial {
				s.Fatalf("%s has forked at version %d: %+v", name, version.Version, history[:i+1])
			}
		}
		published, err := s.engine.Outputs(s.Context(), key(name))
		if err != nil {
			s.Fatal(err)
		}
		if acknowledged := max(s.serials[name], published.Serial); history[0].Serial < acknowledged {
			s.Fatalf("%s went back from serial %d to %d", name, acknowledged, history[0].Serial)
		}
		s.serials[name] = history[0].Serial
		if _, err := s.engine.PullState(s.Context(), key(name), 0); err != nil {
			s.Fatal(err)
		}
	}
}

func (s *soak) status(name string) manifest.Status {
	ws, err := s.engine.Get(s.Context(), key(name))
	if err != nil {
		s.Fatal(err)
	}
	return ws.Status
}

// converge applies, with no unlocking, and approves what is uncertain. It returns those members.
func (s *soak) converge() (uncertain []string) {
	for settled := s.nigari("apply", "-f", "fleet.yaml"); !settled; {
		i := slices.IndexFunc(members, func(name string) bool { return s.status(name).Is(manifest.AwaitingApproval) })
		if i < 0 || !s.status(members[i]).Is(manifest.StateUncertain) || slices.Contains(uncertain, members[i]) {
			s.Fatalf("the fleet waits, but not for an uncertain state: %+v", s.status(members[max(i, 0)]))
		}
		uncertain = append(uncertain, members[i])
		s.tally["uncertain"]++
		s.nigari("approve", members[i], s.status(members[i]).LastPlan.ID)
		settled = s.nigari("apply", "-f", "fleet.yaml")
	}
	if report, err := s.engine.Store().Check(s.Context()); err != nil || len(report.Damage) > 0 {
		s.Fatal(err, report.Damage)
	}
	s.checkStore()
	return uncertain
}

// checkCloud holds that each member has its one file, and a stray one only if it was uncertain.
func (s *soak) checkCloud(uncertain []string) {
	parent := ""
	for i, name := range members {
		if status := s.status(name); !status.Is(manifest.Ready) || status.Lock != nil {
			s.Fatalf("%s has not converged: %+v", name, status)
		}
		published, _ := s.engine.Outputs(s.Context(), key(name))
		id := published.Outputs["id"].Raw()
		own := filepath.Join(s.dir, "cloud", name+"."+id)
		if content, _ := os.ReadFile(own); string(content) != fmt.Sprint(s.release, " ", parent) {
			s.Fatalf("%s holds %q at release %d", own, content, s.release)
		}
		if i == 0 {
			parent = id
		}
		files, _ := filepath.Glob(filepath.Join(s.dir, "cloud", name+".*"))
		for _, stray := range slices.DeleteFunc(files, func(file string) bool { return file == own }) {
			if !slices.Contains(uncertain, name) {
				s.Fatalf("%s was created, is in no state, and %s was never StateUncertain", stray, name)
			}
			s.tally["strays while uncertain"]++
			os.Remove(stray)
		}
	}
}
