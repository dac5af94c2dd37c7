//go:build unix

package runner_test

import (
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// patience bounds every wait. It is only reached by a test that fails.
const patience = 3 * time.Minute

type jobsKey struct{}

// jobs are a script's commands in the background.
type jobs struct {
	byName  map[string]*job
	environ []string
}

type job struct {
	cmd      *exec.Cmd
	keyboard *os.File // nil without a terminal
	done     chan struct{}
	err      error
}

func jobNamed(ts *testscript.TestScript, name string) *job {
	j := ts.Value(jobsKey{}).(*jobs).byName[name]
	if j == nil {
		ts.Fatalf("no job %q", name)
	}
	return j
}

// start [-tty|-closed] JOB [VARIABLE=VALUE...] COMMAND... runs a command in the background, with
// the script's first environment. All that it prints goes to the file JOB.out: through a
// pseudo-terminal with -tty. With -closed it goes to a pipe that nobody reads.
func start(ts *testscript.TestScript, args []string) {
	mode := ""
	if strings.HasPrefix(args[0], "-") {
		mode, args = args[0], args[1:]
	}
	all := ts.Value(jobsKey{}).(*jobs)
	j := &job{cmd: exec.Command("env", args[1:]...), done: make(chan struct{})}
	j.cmd.Dir, j.cmd.Env = ts.MkAbs("."), all.environ
	out, err := os.Create(ts.MkAbs(args[0] + ".out"))
	ts.Check(err)
	switch mode {
	case "-tty":
		j.keyboard, err = pty.StartWithSize(j.cmd, &pty.Winsize{Rows: 24, Cols: 100})
		ts.Check(err)
	case "-closed":
		r, w, err := os.Pipe()
		ts.Check(err)
		ts.Check(r.Close())
		defer w.Close()
		j.cmd.Stdout, j.cmd.Stderr = w, w
		ts.Check(j.cmd.Start())
	default:
		j.cmd.Stdout, j.cmd.Stderr = out, out
		ts.Check(j.cmd.Start())
	}
	go func() {
		defer close(j.done)
		defer out.Close()
		if j.keyboard != nil {
			defer j.keyboard.Close()
			_, _ = io.Copy(out, j.keyboard) // ends in EIO
		}
		j.err = j.cmd.Wait()
	}()
	all.byName[args[0]] = j
	ts.Defer(func() {
		_ = j.cmd.Process.Kill()
		<-j.done
	})
}

// await FILE [PATTERN [COUNT]] waits until a file exists and matches that many times.
func await(ts *testscript.TestScript, args []string) {
	pattern, count := regexp.MustCompile(""), 1
	if len(args) > 1 {
		pattern = regexp.MustCompile("(?m)" + args[1])
	}
	if len(args) > 2 {
		count = number(ts, args[2])
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		running := false
		for _, j := range ts.Value(jobsKey{}).(*jobs).byName {
			select {
			case <-j.done:
			default:
				running = true
			}
		}
		text, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && len(pattern.FindAll(text, count)) == count {
			return
		}
		if !running || time.Now().After(deadline) {
			for name := range ts.Value(jobsKey{}).(*jobs).byName {
				ts.Logf("[%s]\n%s", name, ts.ReadFile(name+".out"))
			}
			ts.Fatalf("waited in vain for %#q in %s", pattern, args[0])
		}
	}
}

// type JOB KEYS types on a job's terminal. KEYS may have Go's escapes.
func typeKeys(ts *testscript.TestScript, args []string) {
	keys, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	_, err = jobNamed(ts, args[0]).keyboard.WriteString(keys)
	ts.Check(err)
}

// signal JOB INT|TERM|HUP|KILL
func signalJob(ts *testscript.TestScript, args []string) {
	signals := map[string]os.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "HUP": syscall.SIGHUP, "KILL": syscall.SIGKILL}
	ts.Check(jobNamed(ts, args[0]).cmd.Process.Signal(signals[args[1]]))
}

// ends JOB STATUS waits for a job, and makes what it printed the standard output.
// The status of one that was killed is -1.
func ends(ts *testscript.TestScript, args []string) {
	j := jobNamed(ts, args[0])
	select {
	case <-j.done:
	case <-time.After(patience):
		ts.Fatalf("%s has not ended:\n%s", args[0], ts.ReadFile(args[0]+".out"))
	}
	_, err := io.WriteString(ts.Stdout(), strings.ReplaceAll(ts.ReadFile(args[0]+".out"), "\r\n", "\n"))
	ts.Check(err)
	checkStatus(ts, j.err, args[1])
}

// killtofu kills the last `tofu apply` that the script's nigari started.
func killTofu(ts *testscript.TestScript, _ []string) {
	applies := regexp.MustCompile(`(?m)^(\d+) apply$`).FindAllStringSubmatch(ts.ReadFile("calls"), -1)
	if applies == nil {
		ts.Fatalf("no apply was started")
	}
	ts.Check(syscall.Kill(number(ts, applies[len(applies)-1][1]), syscall.SIGKILL))
}
