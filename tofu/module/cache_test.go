package module_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/tofu/module"
)

func TestModuleStaysInTheCacheWhileItIsReachable(t *testing.T) {
	r, cache := testregistry.Start(t), t.TempDir()
	count := 0
	// Each fetch is of a new module, into a full cache, an hour after all the others.
	fetchAnother := func() *module.Module {
		count++
		r.Module("app", "latest", files{"main.tf": fmt.Sprint("# ", count)})
		sums, _ := filepath.Glob(cache + "/entries/*/sum")
		for _, sum := range sums {
			_ = os.Chtimes(sum, time.Time{}, time.Now().Add(-time.Hour))
		}
		runtime.GC()
		m, err := module.NewFetcher(module.Options{CacheDir: cache, CacheBytes: 1}).Fetch(t.Context(), module.Ref{Source: "oci://" + r.Host + "/app"})
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	kept, dropped := fetchAnother(), fetchAnother().Root
	for _, err := os.Stat(dropped); err == nil; _, err = os.Stat(dropped) {
		if fetchAnother(); count == 500 {
			t.Fatal("a module that nobody refers to is never evicted")
		}
	}
	if _, err := os.Stat(kept.Root); err != nil {
		t.Errorf("a module in use was evicted: %v", err)
	}
	runtime.KeepAlive(kept)
}
