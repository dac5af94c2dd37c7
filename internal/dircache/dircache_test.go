package dircache_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/dircache"
	"github.com/nigari-dev/nigari/internal/test/testtree"
)

// entryBytes is what an entry from write is charged: its file, and two names.
const entryBytes = 4 + 2*4096

func write(e *dircache.Entry, _ string) error {
	return os.WriteFile(e.Path+"/file", []byte("text"), 0o644)
}

func get(t *testing.T, c *dircache.Cache, key string) *dircache.Entry {
	t.Helper()
	entry, err := c.Get(t.Context(), key, write)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(entry.Release)
	if got := testtree.Read(t, entry.Path); len(got) != 1 || got["file"] != "text" {
		t.Errorf("%s holds %v", key, got)
	}
	return entry
}

func exists(e *dircache.Entry) bool {
	_, err := os.Stat(e.Path)
	return err == nil
}

func TestEntryIsFilledOnce(t *testing.T) {
	dir := t.TempDir()
	caches := []*dircache.Cache{{Dir: dir}, {Dir: dir}, {Dir: dir}}
	var fills atomic.Int32
	var group sync.WaitGroup
	for i := range 60 {
		group.Go(func() {
			entry, err := caches[i%3].Get(t.Context(), "key", func(e *dircache.Entry, scratch string) error {
				fills.Add(1)
				return write(e, scratch)
			})
			if err != nil || !exists(entry) {
				t.Error(err)
				return
			}
			entry.Release()
		})
	}
	if group.Wait(); fills.Load() != 1 {
		t.Errorf("filled %d times", fills.Load())
	}
}

func TestFailedFillLeavesNoEntry(t *testing.T) {
	c, failure := &dircache.Cache{Dir: t.TempDir()}, errors.New("disk full")
	_, err := c.Get(t.Context(), "key", func(e *dircache.Entry, scratch string) error { return errors.Join(write(e, scratch), failure) })
	if _, again := c.Get(t.Context(), "key", nil); !errors.Is(err, failure) || !errors.Is(again, dircache.ErrMissing) {
		t.Errorf("got %v, then %v", err, again)
	}
}

func TestDamagedEntryIsMadeAgain(t *testing.T) {
	c := &dircache.Cache{Dir: t.TempDir()}
	for _, damage := range []func(string) error{
		func(tree string) error { return os.Truncate(tree+"/file", 0) },
		func(tree string) error { return os.Remove(tree + "/file") },
		func(tree string) error { return os.WriteFile(tree+"/more", nil, 0o644) },
		func(string) error { return os.RemoveAll(c.Dir) },
	} {
		entry := get(t, c, "key")
		entry.Release()
		if err := damage(entry.Path); err != nil {
			t.Fatal(err)
		}
	}
	get(t, c, "key")
}

func TestEvictsTheOldestThatNobodyHolds(t *testing.T) {
	dir := t.TempDir()
	c := &dircache.Cache{Dir: dir, MaxBytes: 3 * entryBytes, Grace: time.Nanosecond}
	held, old, used := get(t, &dircache.Cache{Dir: dir}, "held"), get(t, c, "old"), get(t, c, "used")
	old.Release()
	used.Release()
	get(t, c, "new")
	if !exists(held) || exists(old) || !exists(used) {
		t.Errorf("held: %t, old: %t, used: %t", exists(held), exists(old), exists(used))
	}
}

func TestJustReleasedEntryIsNotEvicted(t *testing.T) {
	c := &dircache.Cache{Dir: t.TempDir(), MaxBytes: 1}
	first := get(t, c, "first")
	first.Release()
	if get(t, c, "second"); !exists(first) {
		t.Error("evicted")
	}
}

func TestKilledProcessLeavesNothingInTheWay(t *testing.T) {
	if dir := os.Getenv("DIRCACHE_TEST_DIR"); dir != "" {
		_, _ = (&dircache.Cache{Dir: dir}).Get(t.Context(), "key", func(e *dircache.Entry, _ string) error {
			fmt.Println(os.WriteFile(e.Path+"/half", nil, 0o644))
			_, _ = io.Copy(io.Discard, os.Stdin)
			return io.ErrUnexpectedEOF
		})
		return
	}
	for _, next := range []string{"key", "another"} {
		c := &dircache.Cache{Dir: t.TempDir()}
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "DIRCACHE_TEST_DIR="+c.Dir)
		_, err := child.StdinPipe()
		stdout, err2 := child.StdoutPipe()
		if err := errors.Join(err, err2, child.Start()); err != nil {
			t.Fatal(err)
		}
		if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "<nil>\n" {
			t.Fatal(line, err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := c.Get(ctx, "key", write); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("while another process fills the entry: %v", err)
		}
		cancel()
		_ = child.Process.Kill()
		_ = child.Wait()

		get(t, c, next)
		if names := strings.Join(testtree.Read(t, c.Dir).Names(), " "); strings.Contains(names, "half") {
			t.Errorf("after getting %s: %s", next, names)
		}
	}
}
