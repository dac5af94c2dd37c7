package run_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/tofu/run"
)

func TestClaimIsExclusive(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "runs")
	runner := run.New(run.Options{Dir: dir})
	holder := func(runner *run.Runner, name, token string, want [2]bool) {
		t.Helper()
		if known, alive := runner.Holder(name, token); want != [2]bool{known, alive} {
			t.Errorf("Holder(%q) = %v, %v, want %v", name, known, alive, want)
		}
	}
	if holder(runner, "a", "token", [2]bool{}); exists(dir) {
		t.Error("the runner made its directory before any claim")
	}
	first, err := runner.Claim(t.Context(), "a")
	check(t, err)
	nested, err := runner.Claim(t.Context(), "a/work")
	check(t, err)
	check(t, nested.Release())

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := runner.Claim(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("second Claim = %v", err)
	}
	holder(runner, "a", first.Token(), [2]bool{true, true})
	holder(runner, "a/work", first.Token(), [2]bool{})

	clone := filepath.Join(t.TempDir(), "runs")
	check(t, os.CopyFS(clone, os.DirFS(dir)))
	holder(run.New(run.Options{Dir: clone}), "a", first.Token(), [2]bool{})

	check(t, first.Release())
	holder(runner, "a", first.Token(), [2]bool{true, false})
	second, err := runner.Claim(t.Context(), "a")
	check(t, err)
	defer func() { check(t, second.Release()) }()
	holder(runner, "a", first.Token(), [2]bool{true, false})
	holder(runner, "a", second.Token(), [2]bool{true, true})
	if first.Settle() == nil {
		t.Error("a released directory can be settled")
	}
}

func TestClaimRefusesNamesThatLeaveTheDirectory(t *testing.T) {
	runner := run.New(run.Options{Dir: t.TempDir()})
	for _, name := range []string{"", ".", "..", "../a", "/a", "a//b", "a/_", "a\x00"} {
		_, err := runner.Claim(t.Context(), name)
		wantText(t, err, "cannot name a run directory")
	}
}
