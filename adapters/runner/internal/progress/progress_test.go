package progress_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/adapters/runner/internal/progress"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// window is as much of a terminal as a display uses: lines wrap, and the cursor
// cannot go above the top.
type window struct {
	columns, rows int

	mu    sync.Mutex
	lines []string
}

func (w *window) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	text := string(p)
	if up := regexp.MustCompile(`^\r\x1b\[(\d+)A\x1b\[K\x1b\[B\x1b\[J\x1b\[A`).FindStringSubmatch(text); up != nil {
		n, _ := strconv.Atoi(up[1])
		w.lines, text = w.lines[:len(w.lines)-min(n, w.rows-1)], text[len(up[0]):]
	}
	for line := range strings.Lines(text) {
		for part := range slices.Chunk([]rune(strings.TrimSuffix(line, "\n")), w.columns) {
			w.lines = append(w.lines, strings.TrimRight(string(part), " "))
		}
	}
	return len(p), nil
}

func (w *window) shows(t *testing.T, want ...string) {
	t.Helper()
	if diff := cmp.Diff(strings.Join(want, "\n"), strings.Join(w.after(time.Second), "\n")); diff != "" {
		t.Error(diff)
	}
}

func (w *window) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.lines)
}

func (w *window) start() *progress.Display {
	screen := terminal.NewScreen(w, nil)
	screen.Terminal, screen.Redraws, screen.Size = true, true, func() (int, int) { return w.columns, w.rows }
	return progress.Start(screen, name)
}

func name(key manifest.Key) string { return key.Name }

func event(name string, phase workspace.Phase, message string) workspace.Event {
	return workspace.Event{Key: manifest.Key{Name: name}, Phase: phase, Message: message}
}

func done(name string, outcome workspace.Outcome, message string) workspace.Event {
	e := event(name, workspace.PhaseDone, "")
	e.Result = &workspace.Result{Key: e.Key, Outcome: outcome, Message: message, Duration: 3 * time.Second}
	return e
}

func TestDisplayShowsPhaseTimeAndResourceAndLeavesOnlyFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &window{columns: 70, rows: 24}
		d := w.start()
		d.Observe(done("network", workspace.Applied, ""))
		d.Observe(done("dns", workspace.Failed, "tofu plan failed:\nError: no zone\n\ndetail"))
		d.Observe(event("app", workspace.PhaseApplying, "aws_instance.web: \x1bCreating..."))
		d.Observe(event("later", workspace.PhaseQueued, ""))
		w.shows(t,
			"✗ dns  failed       3.0s  no zone",
			"✓ network  applied      3.0s",
			`⠋ app      applying     1.0s  aws_instance.web: \x1bCreating...`,
			"━━━━━━━━━━────────── 2/4 done · 1 running · 1.0s")
		d.Close()
		w.shows(t, "✗ dns  failed       3.0s  no zone")
	})
}

func TestDisplaySaysWhatOneIsQueuedBehindWhileThatHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &window{columns: 50, rows: 24}
		d := w.start()
		defer d.Close()
		d.Observe(event("app", workspace.PhasePlanning, ""))
		d.Observe(event("later", workspace.PhaseQueued, "queued behind app"))
		w.shows(t, "⠋ app  planning     1.0s", "  later: queued behind app", "0/2 done · 1 running · 1.0s")
		d.Observe(done("app", workspace.Unchanged, ""))
		w.shows(t, "1/2 done · 0 running · 2.0s")
	})
}

func TestDisplayKeepsOffTheScreenDuringAQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := &window{columns: 30, rows: 24}
		d := w.start()
		defer d.Close()
		d.Observe(event("app", workspace.PhasePlanning, ""))
		w.after(time.Second)
		resume := d.Pause()
		fmt.Fprintln(w, "Apply?")
		d.Note("held back")
		w.shows(t, "Apply?")
		resume()
		w.shows(t, "Apply?", "held back", "⠋ app  planning     3.0s", "0/1 done · 1 running · 3.0s")
	})
}

func TestDisplayOfALargeFleetFitsAnyWindow(t *testing.T) {
	for _, size := range [][2]int{{120, 40}, {20, 6}, {3, 2}} {
		synctest.Test(t, func(t *testing.T) {
			w := &window{columns: size[0], rows: size[1]}
			d := w.start()
			member := func(i int) string { return fmt.Sprintf("a-workspace-with-a-long-name-%03d", i) }
			for i := range 300 {
				d.Observe(event(member(i), workspace.PhaseApplying, strings.Repeat("busy ", 50)))
			}
			for i := range 300 {
				d.Observe(done(member(i), workspace.Applied, ""))
				if i%20 > 0 {
					continue
				}
				if lines := w.after(100 * time.Millisecond); len(lines) == 0 || len(lines) >= w.rows {
					t.Fatalf("%v: %d lines: %q", size, len(lines), lines)
				}
			}
			d.Close()
			w.shows(t)
		})
	}
}

func TestPipeGetsPlainLines(t *testing.T) {
	var out strings.Builder
	d := progress.Start(terminal.NewScreen(&out, nil), name)
	d.Observe(event("app", workspace.PhaseQueued, ""))
	d.Observe(done("same", workspace.Unchanged, ""))
	d.Observe(event("app", workspace.PhaseApplying, ""))
	d.Observe(event("app", workspace.PhaseApplying, "one\n\x1b[2Jtwo"))
	d.Observe(done("app", workspace.Applied, ""))
	d.Close()
	if diff := cmp.Diff("app: applying\napp: one\napp: \\x1b[2Jtwo\napp: applied\n", out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestProgressThatWaitsForAPauseIsBounded(t *testing.T) {
	var out strings.Builder
	d := progress.Start(terminal.NewScreen(&out, nil), name)
	defer d.Close()
	resume := d.Pause()
	e := event("a", workspace.PhaseApplying, strings.Repeat("x", 1000))
	e.Resource = "thing.it"
	for range 3000 {
		d.Observe(e)
	}
	d.Observe(workspace.Event{Key: e.Key, Phase: workspace.PhaseDone, Result: &workspace.Result{Outcome: workspace.Applied}})
	resume()
	if out.Len() > 2<<20 || !strings.HasSuffix(out.String(), "x\n(some output is left out here; `nigari logs` has it)\na: applied\n") {
		t.Errorf("it wrote %d bytes, which end in %q", out.Len(), out.String()[out.Len()-100:])
	}
}
