//go:build unix

package child_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
)

func role(name string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "CHILD_ROLE="+name, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func TestMain(m *testing.M) {
	switch os.Getenv("CHILD_ROLE") {
	case "supervisor": // cancels on an interrupt, as a command line does
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
		defer stop()
		cmd := role("counter")
		cmd.Stdout = os.Stdout
		_ = child.Run(ctx, cmd, child.Options{Started: func(int) { fmt.Println("started") }})
	case "counter": // prints a line for each interrupt, until it is told to end
		signals := make(chan os.Signal, 16)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		fmt.Println(os.Getpid())
		for <-signals == os.Interrupt {
			fmt.Println("interrupt")
		}
	default:
		os.Exit(m.Run())
	}
}

func TestChildGetsExactlyOneInterrupt(t *testing.T) {
	for name, signals := range map[string][]syscall.Signal{
		"Ctrl-C three times":  {syscall.SIGINT, syscall.SIGINT, syscall.SIGINT},
		"kill -9":             {syscall.SIGKILL},
		"Ctrl-C then kill -9": {syscall.SIGINT, syscall.SIGKILL},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			supervisor := role("supervisor")
			supervisor.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			pipe, _ := supervisor.StdoutPipe()
			if err := supervisor.Start(); err != nil {
				t.Fatal(err)
			}
			defer func() { _, _ = supervisor.Process.Kill(), supervisor.Wait() }()
			_ = pipe.(*os.File).SetReadDeadline(time.Now().Add(2 * time.Minute))
			out, counter := bufio.NewReader(pipe), 0
			for range 2 {
				line, _ := out.ReadString('\n')
				pid, _ := strconv.Atoi(strings.TrimSpace(line))
				counter = max(counter, pid)
			}
			if counter == 0 {
				t.Fatal("the child did not start")
			}
			for i, s := range signals {
				// To the whole group, as a terminal sends it.
				_ = syscall.Kill(-supervisor.Process.Pid, s)
				if i > 0 {
					continue
				}
				if line, err := out.ReadString('\n'); line != "interrupt\n" {
					t.Errorf("the child said %q, %v", line, err)
				}
			}
			time.Sleep(200 * time.Millisecond) // a signal that should not come has no event to wait for
			_ = syscall.Kill(counter, syscall.SIGTERM)
			if rest, _ := io.ReadAll(out); len(rest) > 0 {
				t.Errorf("the child also said %q", rest)
			}
		})
	}
}
