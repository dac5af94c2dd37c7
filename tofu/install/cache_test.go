package install_test

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/tofu/install"
)

// TestMain lets the test binary be another process that installs a provider.
func TestMain(m *testing.M) {
	if source := os.Getenv("INSTALL_SOURCE"); source != "" {
		o := install.Options{CacheDir: os.Getenv("INSTALL_CACHE"), CAFiles: []string{os.Getenv("INSTALL_CA")}}
		if _, err := install.New(o).Provider(context.Background(), install.Request{Source: source}); err != nil {
			panic(err)
		}
		return
	}
	m.Run()
}

func otherProcess(t *testing.T, o install.Options, r install.Request) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = []string{"INSTALL_SOURCE=" + r.Source, "INSTALL_CACHE=" + o.CacheDir, "INSTALL_CA=" + o.CAFiles[0], "GORACE=atexit_sleep_ms=0"}
	cmd.Stderr = os.Stderr
	return cmd
}

func TestManyGoroutinesAndProcessesDownloadOnce(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o := options(t, "", s)
	installer := open(t, o)
	var all sync.WaitGroup
	for n := range 20 {
		all.Go(func() {
			var err error
			if n < 4 {
				err = otherProcess(t, o, request).Run()
			} else {
				_, err = installer.Provider(t.Context(), request)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	wantVersion(t, o, request, "1.2.0")
	if n := s.Count(".zip"); n != 1 {
		t.Errorf("%d downloads, want 1", n)
	}
}

// stallDownload makes the site send half of the package and then wait. The channel closes when it has.
func stallDownload(s *testrelease.Site) <-chan struct{} {
	stalled := make(chan struct{})
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, ".zip") {
			return false
		}
		s.Intercept(nil)
		archive := s.File(r.URL.Path)
		_, _ = w.Write(archive[:len(archive)/2])
		_ = http.NewResponseController(w).Flush()
		close(stalled)
		<-r.Context().Done()
		panic(http.ErrAbortHandler) // returning would end the short body as if it were whole
	})
	return stalled
}

func TestKilledDownloadLeavesNothingInTheWay(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o, stalled := options(t, "", s), stallDownload(s)
	victim := otherProcess(t, o, request)
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- victim.Wait() }()
	select {
	case err := <-ended:
		t.Fatalf("it ended before its download: %v", err)
	case <-stalled:
	}
	_ = victim.Process.Kill()
	<-ended
	wantVersion(t, o, request, "1.2.0")
	if left, _ := filepath.Glob(filepath.Join(o.CacheDir, "work", "*")); len(left) > 0 {
		t.Errorf("left over: %q", left)
	}
}

func TestCancelledDownloadStopsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o, stalled := options(t, "", s), stallDownload(s)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-stalled
		cancel()
	}()
	_, err := open(t, o).Provider(ctx, request)
	wantError(t, err, context.Canceled, "")
	wantEmptyCache(t, o)
}

func TestDamagedPackageIsFetchedAgain(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o := options(t, "", s)
	first := install.New(o)
	p, err := first.Provider(t.Context(), request)
	if err != nil || first.Close() != nil || os.Truncate(p.Path, 0) != nil {
		t.Fatal(err)
	}
	wantVersion(t, o, request, "1.2.0")
}

func TestCacheServesALockWithoutAskingAndAnyRequestInAnOutage(t *testing.T) {
	t.Parallel()
	s, request := startRegistry(t)
	o := options(t, "", s)
	p := wantVersion(t, o, request, "1.2.0")

	before := s.Count("")
	wantVersion(t, o, install.Request{Source: request.Source, LockFile: lockFile(p.Address.String(), "1.2.0", p.Hashes...)}, "1.2.0")
	if n := s.Count("") - before; n > 0 {
		t.Errorf("%d requests for a locked, cached package", n)
	}

	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusForbidden)
		return true
	})
	_, err := open(t, o).Provider(t.Context(), request)
	wantError(t, err, install.ErrForbidden, "")

	s.Stop()
	wantVersion(t, o, request, "1.2.0")
	_, err = open(t, o).Provider(t.Context(), install.Request{Source: request.Source, Version: "> 1.2"})
	wantError(t, err, install.ErrUnreachable, s.Host)
}
