package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Setenv sets NAME=value pairs, as a fixture returns them, for the rest of the test.
func Setenv(t testing.TB, env []string) {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

// startServer runs the program that start describes until the test ends, and returns once ready
// passes. Another process may take a port first, so a program that exits is started anew.
func startServer(t testing.TB, start func(dir string) (cmd *exec.Cmd, ready func() error)) {
	t.Helper()
	var failure error
	for range 3 {
		dir := t.TempDir()
		cmd, ready := start(dir)
		log, err := os.Create(filepath.Join(dir, "server.log"))
		if err != nil {
			t.Fatal(err)
		}
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
		cmd.Env = append(cmd.Env, "HOME="+dir, "PATH="+os.Getenv("PATH"))
		dieWithTest(cmd)
		if err := errors.Join(cmd.Start(), log.Close()); err != nil {
			t.Fatal(err)
		}
		exited := make(chan struct{})
		go func() {
			_ = cmd.Wait()
			close(exited)
		}()
		stop := func() {
			_ = cmd.Process.Kill()
			<-exited
		}
		if err = await(ready, exited); err == nil {
			t.Cleanup(stop)
			return
		}
		stop()
		text, _ := os.ReadFile(log.Name())
		failure = fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, text[max(0, len(text)-4000):])
	}
	t.Fatal(failure)
}

func await(ready func() error, exited <-chan struct{}) error {
	deadline := time.After(2 * time.Minute)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-exited:
			return fmt.Errorf("it exited: %w", err)
		case <-deadline:
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
}
