package filestate_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
	"github.com/nigari-dev/nigari/state/statetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func backend(t testing.TB, dir string) *filestate.Backend {
	t.Helper()
	b, err := filestate.Open(dir)
	must(t, err)
	return b
}

func store(t testing.TB, dir string) *state.Store {
	t.Helper()
	s, err := state.Open(t.Context(), backend(t, dir), state.Options{Create: true})
	must(t, err)
	return s
}

var change = state.Change{State: []byte(`{"serial":1,"lineage":"l"}`), Parts: map[string][]byte{"status": make([]byte, 2000)}}

func TestConforms(t *testing.T) {
	statetest.Run(t, func(t *testing.T) state.Backend { return backend(t, filepath.Join(t.TempDir(), "new", "store")) })
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	if _, err := state.Open(t.Context(), backend(t, dir), state.Options{}); !errors.Is(err, state.ErrNoStore) {
		t.Errorf("got %v; want ErrNoStore", err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the directory was made: %v", err)
	}
}

func TestOnlyTheOwnerCanReadAndGitIgnoresIt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	_, err := store(t, dir).Put(t.Context(), "a/b", change)
	must(t, err)
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
	if text, err := os.ReadFile(filepath.Join(dir, ".gitignore")); string(text) != "*\n" {
		t.Errorf(".gitignore holds %q, %v", text, err)
	}
}

func TestVanishedDirectoryIsAFaultAndIsNotMadeAgain(t *testing.T) {
	ctx, dir := t.Context(), filepath.Join(t.TempDir(), "store")
	s := store(t, dir)
	lock, err := s.Lock(ctx, "a", state.LockInfo{})
	must(t, err)
	must(t, os.Rename(dir, dir+".away"))
	_, reading := s.Get(ctx, "a")
	for _, err := range []error{reading, lock.Write(ctx, change), s.PutBlob(ctx, "b", strings.NewReader(""))} {
		if err == nil || !strings.Contains(err.Error(), "is gone") {
			t.Errorf("got %v; want it said that the directory is gone", err)
		}
	}
	must(t, os.Rename(dir+".away", dir))
	must(t, lock.Write(ctx, change))
}

func TestNothingOutsideTheDirectoryIsReached(t *testing.T) {
	b := backend(t, t.TempDir())
	for _, name := range []string{"", "../a", "/a", "a/../../b", ".tmp/a"} {
		if err := b.Create(t.Context(), name, strings.NewReader("")); !errors.Is(err, state.ErrInvalid) {
			t.Errorf("%q: %v; want ErrInvalid", name, err)
		}
	}
	if _, err := b.List(t.Context(), "../", "", 0); !errors.Is(err, state.ErrInvalid) {
		t.Errorf("listing the parent: %v; want ErrInvalid", err)
	}
	if _, err := filestate.Open("filestate.go"); err == nil {
		t.Error("a file was taken for a directory")
	}
}

func TestCrashedWritersFilesAreSwept(t *testing.T) {
	dir := t.TempDir()
	store(t, dir)
	for name, age := range map[string]time.Duration{"old": 2 * time.Hour, "new": 0} {
		path := filepath.Join(dir, ".tmp", name)
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
	}
	must(t, store(t, dir).PutBlob(t.Context(), "a", strings.NewReader("")))
	if left, _ := os.ReadDir(filepath.Join(dir, ".tmp")); len(left) != 1 || left[0].Name() != "new" {
		t.Errorf("left %v", left)
	}
}

func TestEmptyDirectoriesGoWithoutHinderingCreate(t *testing.T) {
	dir := t.TempDir()
	b := backend(t, dir)
	var wg sync.WaitGroup
	for worker := range 4 {
		wg.Go(func() {
			for range 50 {
				name := fmt.Sprint("a/b/c/", worker)
				if err := errors.Join(b.Create(t.Context(), name, strings.NewReader("")), b.Delete(t.Context(), name)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	if _, err := os.Stat(filepath.Join(dir, "a")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a directory is left: %v", err)
	}
}

// BenchmarkRead1000 opens a store and reads a 2 KB part of each of its records, one after another.
func BenchmarkRead1000(b *testing.B) {
	ctx, dir := b.Context(), b.TempDir()
	s := store(b, dir)
	for i := range 10_000 {
		_, err := s.Put(ctx, fmt.Sprint("workspaces/default/w", i%1000), change)
		must(b, err)
	}
	for b.Loop() {
		s := store(b, dir)
		keys, err := s.Keys(ctx, "workspaces/", "", 0)
		must(b, err)
		for _, key := range keys {
			r, err := s.Get(ctx, key)
			must(b, err)
			_, err = r.Part(ctx, "status")
			must(b, err)
		}
	}
}
