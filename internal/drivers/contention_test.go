//go:build unix

package drivers_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
)

var wantedWrites = flag.Int("writes", 40, "how many acknowledged writes a contention test waits for")

func TestDirectoryIsLinearizable(t *testing.T) { contend(t, t.TempDir()) }

func TestPostgresIsLinearizable(t *testing.T) { contend(t, testenv.Postgres(t).NewStore(t)) }

// contend sets eight processes on one record, kills and pauses them, and checks what they saw.
func contend(t *testing.T, location string) {
	s, err := state.Open(t.Context(), backend(t, location), state.Options{Create: true})
	must(t, err)
	journal, err := os.OpenFile(filepath.Join(t.TempDir(), "journal"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	must(t, err)
	defer journal.Close()

	var workers [8]*exec.Cmd
	started, killed := 0, map[string]int64{}
	start := func(i int) {
		started++
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestContender$", fmt.Sprint("w", started))
		cmd.Env = append(os.Environ(), "CONTENDED_STORE="+location)
		cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stderr, os.Stderr, []*os.File{journal}
		must(t, cmd.Start())
		workers[i] = cmd
	}
	kill := func(i int) {
		_ = workers[i].Process.Kill()
		if _ = workers[i].Wait(); workers[i].ProcessState.Exited() {
			t.Errorf("a contender failed: %v", workers[i].ProcessState)
		}
		killed[workers[i].Args[2]] = monotonic()
	}
	for i := range workers {
		start(i)
	}
	deadline := time.Now().Add(4*time.Minute + time.Duration(*wantedWrites)*time.Second)
	for kills := 0; !t.Failed(); {
		seen := outcomes(readJournal(t, journal.Name()))
		if seen["write ok"] >= *wantedWrites && seen["write lost"] >= 5 && kills >= 4 {
			break
		} else if time.Now().After(deadline) {
			t.Errorf("too little happened: %v", seen)
		}
		paused := workers[rand.N(len(workers))].Process
		_ = paused.Signal(syscall.SIGSTOP)
		time.Sleep(5 * lease)
		_ = paused.Signal(syscall.SIGCONT)
		// Kills keep pace with the work, or a slow machine would do nothing but start processes.
		if i := rand.N(len(workers)); seen["write ok"] > 5*kills {
			kill(i)
			start(i)
			kills++
		}
	}
	for i := range workers {
		kill(i)
	}
	last := &contender{name: "last", store: s, journal: journal}
	must(t, last.read(t.Context()))

	calls := readJournal(t, journal.Name())
	t.Logf("%d processes, %d calls: %v", started, len(calls), outcomes(calls))
	if result := porcupine.CheckOperationsTimeout(model(), operations(calls, killed), 2*time.Minute); result != porcupine.Ok {
		text, _ := os.ReadFile(journal.Name())
		t.Errorf("the history is %s:\n%s", result, text)
	}
	if report, err := s.Check(t.Context()); err != nil || len(report.Damage) > 0 {
		t.Errorf("Check = %v, %v", report.Damage, err)
	}
}

// readJournal returns each call as it was last written down.
func readJournal(t *testing.T, path string) map[string]call {
	text, err := os.ReadFile(path)
	must(t, err)
	calls := map[string]call{}
	for line := range bytes.Lines(text) {
		var c call
		if json.Unmarshal(line, &c) == nil { // else a kill cut it short
			calls[c.ID] = c
		}
	}
	return calls
}

func outcomes(calls map[string]call) map[string]int {
	counts := map[string]int{}
	for _, c := range calls {
		counts[c.Op+" "+c.Result]++
	}
	return counts
}

// operations gives a call of unknown outcome until another's later change was acknowledged
// to take effect. A request in flight can outlive its process, but not that.
func operations(calls map[string]call, killed map[string]int64) []porcupine.Operation {
	var ops []porcupine.Operation
	for _, c := range calls {
		if c.Result == failed || c.Result == unknown && c.Op == "read" {
			continue
		}
		if c.Result == unknown {
			worker, _, _ := strings.Cut(c.ID, ".")
			gaveUp := c.End
			if gaveUp == 0 {
				gaveUp = killed[worker]
			}
			c.End = math.MaxInt64
			for _, later := range calls {
				if later.Result == ok && later.Op != "read" && later.Start > gaveUp {
					c.End = min(c.End, later.End)
				}
			}
		}
		ops = append(ops, porcupine.Operation{Input: c, Call: c.Start, Return: c.End})
	}
	return ops
}

// A register is all that there is to the record: one value, and at most one holder.
type register struct {
	value, holder string
	leased        bool // clocks are so skewed that a lease may end at any time
}

// after returns the register once c has succeeded, and whether it may.
func (r register) after(c call) (register, bool) {
	free := r.holder == "" || r.leased
	switch c.Op {
	case "lock":
		return register{r.value, c.Lock, c.Leased}, (free || r.holder == c.Lock) && (c.Result == unknown || c.Value == r.value)
	case "write":
		return register{c.Value, r.holder, r.leased}, r.holder == c.Lock
	case "unlock":
		return register{value: r.value}, r.holder == c.Lock
	case "put":
		return register{value: c.Value}, free
	}
	return r, c.Value == r.value && (c.Holder == r.holder || c.Holder == "" && free)
}

func model() porcupine.Model {
	m := porcupine.NondeterministicModel{
		Init: func() []any { return []any{register{}} },
		Step: func(before, input, _ any) []any {
			r, c := before.(register), input.(call)
			next, allowed := r.after(c)
			switch {
			case c.Result == ok && allowed:
				return []any{next}
			case c.Result == unknown && allowed:
				return []any{r, next}
			case c.Result == unknown, c.Result == lost && r.holder != c.Lock, c.Result == locked && r.holder == c.Holder:
				return []any{r}
			}
			return nil
		},
		Equal: func(a, b any) bool { return a == b },
	}
	return m.ToModel()
}

func TestModelRejectsWhatAFencePrevents(t *testing.T) {
	for name, history := range map[string][]call{
		"two holders":  {{Op: "lock", Lock: "a"}, {Op: "lock", Lock: "b"}},
		"a late write": {{Op: "lock", Lock: "a", Leased: true}, {Op: "lock", Lock: "b"}, {Op: "write", Lock: "a", Value: "1"}},
		"a lost write": {{Op: "put", Value: "1"}, {Op: "put", Value: "2"}, {Op: "read", Value: "1"}},
	} {
		var ops []porcupine.Operation
		for i, c := range history {
			c.Result = ok
			ops = append(ops, porcupine.Operation{Input: c, Call: int64(2 * i), Return: int64(2*i + 1)})
		}
		if !porcupine.CheckOperations(model(), ops[:len(ops)-1]) || porcupine.CheckOperations(model(), ops) {
			t.Errorf("%s: want the last call, and only that, rejected", name)
		}
	}
}
