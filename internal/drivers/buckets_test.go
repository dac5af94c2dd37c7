package drivers_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/fsouza/fake-gcs-server/fakestorage"
	"gocloud.dev/blob"

	_ "github.com/nigari-dev/nigari/internal/drivers"
	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/statetest"
)

// The tests against real services are all in this package, because the SDKs are slow to link.

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func backend(t testing.TB, place string) state.Backend {
	t.Helper()
	b, err := location.Backend(t.Context(), place)
	must(t, err)
	if closer, ok := b.(io.Closer); ok {
		t.Cleanup(func() { closer.Close() })
	}
	return b
}

func conforms(t *testing.T, locate func(path string) string) {
	statetest.Run(t, func(t *testing.T) state.Backend { return backend(t, locate(t.Name())) })
}

// isFault holds a place that cannot be read to an error that nobody takes for an empty one.
func isFault(t *testing.T, place string) {
	t.Helper()
	b := backend(t, place)
	_, opening := state.Open(t.Context(), b, state.Options{Create: true})
	_, _, reading := b.Open(t.Context(), "a")
	for _, err := range []error{opening, reading} {
		if err == nil || errors.Is(err, state.ErrNoStore) || errors.Is(err, state.ErrNotFound) {
			t.Errorf("got %v; want a fault", err)
		}
	}
}

// proxy stands before a server. Requests for which intercept returns false go through.
func proxy(t testing.TB, target string, intercept func(http.ResponseWriter, *http.Request) bool) string {
	u, err := url.Parse(target)
	must(t, err)
	forward := httputil.NewSingleHostReverseProxy(u)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !intercept(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var document = []byte(`{"version":4,"serial":1,"lineage":"l"}`)

func seed(t *testing.T, place string) {
	t.Helper()
	s, err := state.Open(t.Context(), backend(t, place), state.Options{Create: true})
	must(t, err)
	_, err = s.Put(t.Context(), "app", state.Change{State: document})
	must(t, err)
	must(t, s.PutBlob(t.Context(), "log", strings.NewReader("text")))
}

func TestSeaweedFS(t *testing.T) {
	s3 := testenv.SeaweedFS(t)
	testenv.Setenv(t, s3.Env)
	ctx := t.Context()

	t.Run("Conforms", func(t *testing.T) { conforms(t, s3.URL) })
	t.Run("Linearizable", func(t *testing.T) { contend(t, s3.URL("contended")) })
	t.Run("EveryCommandWorks", func(t *testing.T) { everyCommandWorks(t, s3) })
	t.Run("TwoRunnersApplyEachChangeOnce", func(t *testing.T) { twoRunners(t, s3) })
	t.Run("StatesAreAdoptedAndExported", func(t *testing.T) { adoptsAndExports(t, s3) })
	t.Run("RemoteStateFailuresHaveCodes", func(t *testing.T) { remoteStateFailures(t, s3) })
	t.Run("ConflictsAreRetried", func(t *testing.T) { conflictsAreRetried(t, s3) })
	t.Run("MissingBucketIsAFault", func(t *testing.T) {
		isFault(t, strings.Replace(s3.URL("a"), "//state/", "//missing/", 1))
	})
	t.Run("WrongCredentialsAreAFault", func(t *testing.T) {
		t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
		isFault(t, s3.URL("a"))
	})
	t.Run("WrongPrefixIsNoStore", func(t *testing.T) {
		seed(t, s3.URL("production"))
		if _, err := state.Open(ctx, backend(t, s3.URL("prod")), state.Options{}); !errors.Is(err, state.ErrNoStore) {
			t.Errorf("got %v; want ErrNoStore", err)
		}
	})
	t.Run("ReadOnlyAccessReads", func(t *testing.T) {
		seed(t, s3.URL("read-only"))
		readOnly := testenv.S3{Endpoint: proxy(t, s3.Endpoint, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodGet {
				http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			}
			return r.Method != http.MethodGet
		})}
		s, err := state.Open(ctx, backend(t, readOnly.URL("read-only")), state.Options{})
		must(t, err)
		if report, err := s.Check(ctx); err != nil || report.States != 1 {
			t.Errorf("Check = %+v, %v", report, err)
		}
		if _, err := s.Lock(ctx, "app", state.LockInfo{}); err == nil || !strings.Contains(err.Error(), "AccessDenied") {
			t.Errorf("Lock: %v; want the refusal", err)
		}
	})
	t.Run("AMissingObjectCostsOneRead", func(t *testing.T) {
		var requests atomic.Int64
		counted := testenv.S3{Endpoint: proxy(t, s3.Endpoint, func(http.ResponseWriter, *http.Request) bool {
			requests.Add(1)
			return false
		})}
		if _, _, err := backend(t, counted.URL("empty")).Open(ctx, "a"); !errors.Is(err, state.ErrNotFound) || requests.Load() != 1 {
			t.Errorf("got %v after %d requests", err, requests.Load())
		}
	})
	t.Run("RequestsOnTheWire", func(t *testing.T) {
		seed(t, s3.URL("counted"))
		var requests atomic.Int64
		counted := testenv.S3{Endpoint: proxy(t, s3.Endpoint, func(http.ResponseWriter, *http.Request) bool {
			requests.Add(1)
			return false
		})}
		cost := func(do func(*state.Store)) int64 {
			s, err := state.Open(ctx, backend(t, counted.URL("counted")), state.Options{})
			must(t, err)
			requests.Store(0)
			do(s)
			return requests.Load()
		}
		read := cost(func(s *state.Store) {
			_, err := s.Get(ctx, "app")
			must(t, err)
		})
		cycle := cost(func(s *state.Store) {
			lock, err := s.Lock(ctx, "app", state.LockInfo{})
			must(t, err)
			must(t, lock.Write(ctx, state.Change{State: document, Force: true}))
			must(t, lock.Unlock(ctx))
		})
		if read != 2 || cycle != 9 {
			t.Errorf("a read took %d requests, and lock, write and unlock %d; want 2 and 9", read, cycle)
		}
	})
}

func TestFakeGCS(t *testing.T) {
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, PublicHost: "127.0.0.1", Writer: io.Discard})
	must(t, err)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "state"})
	var deny atomic.Bool
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if deny.Load() && r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/blobs/") {
			http.Error(w, "denied", http.StatusForbidden)
			return
		}
		server.HTTPHandler().ServeHTTP(w, r)
	}))
	defer front.Close()
	t.Setenv("STORAGE_EMULATOR_HOST", front.Listener.Addr().String())
	t.Setenv("GCE_METADATA_HOST", front.Listener.Addr().String())
	locate := func(path string) string { return "gs://state/" + path + "?anonymous=true" }

	t.Run("Conforms", func(t *testing.T) { conforms(t, locate) })
	t.Run("MissingBucketIsAFault", func(t *testing.T) { isFault(t, "gs://missing/a?anonymous=true") })
	t.Run("DeniedReadIsAFault", func(t *testing.T) {
		seed(t, locate("denied"))
		s, err := state.Open(t.Context(), backend(t, locate("denied")), state.Options{})
		must(t, err)
		deny.Store(true)
		if _, err := s.OpenBlob(t.Context(), "log"); err == nil || errors.Is(err, state.ErrNotFound) {
			t.Errorf("got %v; want a fault", err)
		}
	})
}

func TestAzurite(t *testing.T) {
	testenv.Setenv(t, testenv.Azurite(t))
	bucket, err := blob.OpenBucket(t.Context(), "azblob://state")
	must(t, err)
	defer bucket.Close()
	var client *container.Client
	if !bucket.As(&client) {
		t.Fatal("the driver hides its client")
	}
	_, err = client.Create(t.Context(), nil)
	must(t, err)

	t.Run("Conforms", func(t *testing.T) { conforms(t, func(path string) string { return "azblob://state/" + path }) })
	t.Run("MissingContainerIsAFault", func(t *testing.T) { isFault(t, "azblob://missing/a") })
}

func TestDirectoryByPathOrURL(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my store")
	seed(t, dir)
	for _, place := range []string{"file://" + dir, "file://" + strings.ReplaceAll(dir, " ", "%20")} {
		if _, err := state.Open(t.Context(), backend(t, place), state.Options{}); err != nil {
			t.Errorf("%s: %v", place, err)
		}
	}
}
