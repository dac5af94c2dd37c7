package oci_test

import (
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

func TestHundredFetchesDownloadOnce(t *testing.T) {
	t.Parallel()
	r, cache := testregistry.Start(t), t.TempDir()
	r.Module("acme/app", "v1", simple)
	synctest.Test(t, func(t *testing.T) {
		slow := offline(func(req *http.Request) (*http.Response, error) {
			time.Sleep(20 * time.Millisecond)
			return answer(r, req)
		})
		// Two clients share nothing but the directory, as two processes do.
		o := oci.Options{CacheDir: cache, Transport: slow}
		clients := []*oci.Client{oci.NewClient(o), oci.NewClient(o)}
		var group sync.WaitGroup
		for i := range 100 {
			group.Go(func() { wantFiles(t, clients[i%2], at("registry.test", "v1"), simple) })
			time.Sleep(time.Microsecond)
		}
		group.Wait()
	})
	if blobs, tags := r.Count("/blobs/"), r.Count("/manifests/v1"); blobs != 1 || tags > 4 {
		t.Errorf("%d downloads, and %d requests for the tag", blobs, tags)
	}
}

func TestMovedTagIsSeenAtOnceUnlessTagAgeIsSet(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	fresh, lazy := newClient(t), oci.NewClient(oci.Options{CacheDir: t.TempDir(), TagAge: time.Hour})
	old := r.Module("acme/app", "v1", simple).Digest
	wantFiles(t, fresh, at(r.Host, "v1"), simple)
	wantFiles(t, lazy, at(r.Host, "v1"), simple)
	r.Module("acme/app", "v1", files{"new.tf": ""})
	wantFiles(t, fresh, at(r.Host, "v1"), files{"new.tf": ""})
	wantFiles(t, fresh, pinned(r.Host, old), simple)
	wantFiles(t, lazy, at(r.Host, "v1"), simple)
}

func TestCacheServesOnlyThoseWhoCouldPull(t *testing.T) {
	t.Parallel()
	r, cache := testregistry.Start(t), t.TempDir()
	ref := pinned(r.Host, r.Module("acme/app", "v1", simple).Digest)
	// Each is a new client, so what is remembered is on disk.
	as := func(tenant, password string) *oci.Client {
		return oci.NewClient(oci.Options{CacheDir: cache}).As(tenant, login("me", password))
	}
	refused := func(client *oci.Client, ref oci.Reference, kind error) {
		t.Helper()
		_, err := client.Fetch(t.Context(), ref)
		wantError(t, err, kind)
	}

	r.Intercept(guarded)
	for _, tenant := range []string{"shop", "revoked", "deleted"} {
		wantFiles(t, as(tenant, "right"), at(r.Host, "v1"), simple)
	}
	refused(as("other", "wrong"), ref, oci.ErrUnauthorized)
	r.Intercept(refuse(http.StatusForbidden, ""))
	refused(as("revoked", "right"), at(r.Host, "v1"), oci.ErrForbidden)
	r.Intercept(refuse(http.StatusNotFound, ""))
	refused(as("deleted", "right"), ref, oci.ErrNotFound)

	for _, fail := range []func(){func() { r.Intercept(refuse(http.StatusServiceUnavailable, "0")) }, r.Stop} {
		fail()
		wantFiles(t, as("shop", "right"), ref, simple)
		refused(as("shop", "right"), at(r.Host, "v1"), nil)
		refused(as("shop", "wrong"), ref, nil)
		for _, tenant := range []string{"other", "revoked", "deleted"} {
			refused(as(tenant, "right"), ref, nil)
		}
	}
}

func TestPinnedDigestIsServedWhileTheRegistryHangs(t *testing.T) {
	t.Parallel()
	r, cache := testregistry.Start(t), t.TempDir()
	ref := pinned("registry.test", r.Module("acme/app", "v1", simple).Digest)
	synctest.Test(t, func(t *testing.T) {
		hangs := false
		client := oci.NewClient(oci.Options{CacheDir: cache, Transport: offline(func(req *http.Request) (*http.Response, error) {
			if hangs {
				<-req.Context().Done()
				return nil, req.Context().Err()
			}
			return answer(r, req)
		})})
		wantFiles(t, client, ref, simple)
		hangs = true
		wantFiles(t, client, ref, simple)
	})
}

func TestCopiedManifestGivesNoAccessToCachedFiles(t *testing.T) {
	t.Parallel()
	private, own, client := testregistry.Start(t), testregistry.Start(t), newClient(t)
	m := flux(private, simple.TarGzip(t))
	digest := private.Put("acme/app", "v1", m).Digest
	own.Put("acme/app", "v1", m)
	wantFiles(t, client.As("shop", nil), pinned(private.Host, digest), simple)
	_, err := client.As("other", nil).Fetch(t.Context(), pinned(own.Host, digest))
	wantError(t, err, oci.ErrNotFound, "layer")
}
