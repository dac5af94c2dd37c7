// Package limits tries each row of docs/limits.md, in a process with a cap on its memory and time.
//
// Most trials are this package's tests. One that needs another package's fixtures lies
// there, and calls [Capped] too.
package limits

import (
	"os"
	"os/exec"
	"regexp"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// The caps cover the making of the input too. Time is the processor's, which a busy machine does not stretch.
const (
	memoryCap = 1536 << 20
	timeCap   = 60 * time.Second
)

const marker = "NIGARI_CAPPED_TEST"

// Capped runs the test again in a process of its own, under the caps, and reports whether this is
// that process. If not, the test returns. The rows are those that it tries, by their first column.
func Capped(t *testing.T, rows ...string) bool {
	t.Helper()
	if os.Getenv(marker) == t.Name() {
		go watch()
		return true
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	cmd := exec.Command(os.Args[0], "-test.v", "-test.timeout=15m", "-test.run", pattern)
	cmd.Env = append(os.Environ(), marker+"="+t.Name())
	switch out, err := cmd.CombinedOutput(); {
	case err == nil && strings.Contains(string(out), "--- SKIP: "+t.Name()+" "):
		t.Skipf("%s", out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()+" "):
		t.Fatalf("%q: %v\n%.4000s", rows, err, out)
	}
	t.Logf("%q took %v of the processor", rows, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return false
}

// watch ends the process once it passes a cap. The system's own limit on memory would count the
// address space that Go and the race detector reserve.
func watch() {
	allowed := timeCap
	if info, ok := debug.ReadBuildInfo(); ok && strings.Contains(info.String(), "-race=true") {
		allowed *= 10
	}
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		metrics.Read(held)
		if held[0].Value.Uint64()-held[1].Value.Uint64() > memoryCap {
			panic("the trial passed its cap on memory")
		}
		if processorTime() > allowed {
			panic("the trial passed its cap on time")
		}
	}
}
