package oci_test

import (
	"archive/tar"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/oci"
)

type (
	files       = testtree.Files
	manifest    = testregistry.Manifest
	descriptors = []testregistry.Descriptor
)

var simple = files{"main.tf": `output "text" { value = "hello" }`}

func at(host, tag string) oci.Reference {
	return oci.Reference{Registry: host, Repository: "acme/app", Tag: tag}
}

func pinned(host, digest string) oci.Reference {
	return oci.Reference{Registry: host, Repository: "acme/app", Digest: digest}
}

func login(username, password string) map[string][]byte {
	return map[string][]byte{"username": []byte(username), "password": []byte(password)}
}

func newClient(t testing.TB) *oci.Client { return oci.NewClient(oci.Options{CacheDir: t.TempDir()}) }

func wantError(t testing.TB, err, kind error, parts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v %q", err, kind, parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %q, want one with %q", err, part)
		}
	}
}

func wantFiles(t testing.TB, client *oci.Client, ref oci.Reference, want files) *oci.Artifact {
	t.Helper()
	artifact, err := client.Fetch(t.Context(), ref)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(artifact.Release)
	if diff := cmp.Diff(want, testtree.Read(t, artifact.Root)); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
	return artifact
}

// wantRefusal checks that a fetch and a pull fail alike, and leave nothing anywhere.
func wantRefusal(t *testing.T, o oci.Options, ref oci.Reference, kind error, parts ...string) {
	t.Helper()
	dir := t.TempDir()
	o.CacheDir = filepath.Join(dir, "cache")
	client := oci.NewClient(o)
	_, err := client.Fetch(t.Context(), ref)
	wantError(t, err, kind, parts...)
	_, err = client.Pull(t.Context(), ref, filepath.Join(dir, "pulled"))
	wantError(t, err, kind, parts...)
	for name := range testtree.Read(t, dir) {
		if !strings.HasPrefix(name, "cache/locks/") {
			t.Errorf("%s was left behind", name)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "pulled")); err == nil {
		t.Error("the directory to pull into was left behind")
	}
}

func flux(r *testregistry.Memory, archive []byte) manifest {
	return manifest{
		Config: r.Blob("application/vnd.cncf.flux.config.v1+json", []byte("{}")),
		Layers: descriptors{r.Blob("application/vnd.cncf.flux.content.v1.tar+gzip", archive)},
	}
}

func titled(d testregistry.Descriptor, title string, unpack bool) testregistry.Descriptor {
	d.Annotations = map[string]string{"org.opencontainers.image.title": title}
	if unpack {
		d.Annotations["io.deis.oras.content.unpack"] = "true"
	}
	return d
}

func TestPullWritesIntoAnEmptyDirectoryOnly(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	tree := files{"main.tf": "", "bin/run": "#!/bin/sh", "bin/main.tf": "-> ../main.tf"}
	want := r.Module("acme/app", "latest", tree).Digest
	dir := t.TempDir()
	if digest, err := oci.NewClient(oci.Options{}).Pull(t.Context(), at(r.Host, ""), dir); digest != want {
		t.Fatalf("got %s, %v", digest, err)
	}
	if diff := cmp.Diff(tree, testtree.Read(t, dir)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(dir + "/bin/run"); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the run bit is lost: %v", err)
	}
	_, err := newClient(t).Pull(t.Context(), at(r.Host, ""), dir)
	wantError(t, err, nil, "is not empty")
}

func TestFetchChoosesFromAnIndex(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	right, wrong := r.Module("acme/app", "right", simple), r.Module("acme/app", "wrong", files{"wrong.tf": ""})
	on := func(d testregistry.Descriptor, os, architecture string) testregistry.Descriptor {
		d.Platform = map[string]string{"os": os, "architecture": architecture}
		return d
	}
	untyped := wrong
	untyped.ArtifactType = ""
	for name, entries := range map[string]descriptors{
		"alone":       {on(right, "plan9", "386")},
		"type":        {untyped, right},
		"platform":    {on(wrong, "plan9", "386"), on(right, runtime.GOOS, runtime.GOARCH)},
		"attestation": {on(wrong, "unknown", "unknown"), on(right, "plan9", "386")},
		"nested":      {r.Put("acme/app", "inner", manifest{Manifests: descriptors{right}})},
	} {
		index := r.Put("acme/app", name, manifest{Manifests: entries})
		if got := wantFiles(t, newClient(t), at(r.Host, name), simple).Digest; got != index.Digest {
			t.Errorf("%s: the digest is %s, not the index's", name, got)
		}
	}
	r.Put("acme/app", "both", manifest{Manifests: descriptors{right, wrong}})
	wantRefusal(t, oci.Options{}, at(r.Host, "both"), oci.ErrNotModule, right.Digest, wrong.Digest)
}

func TestFetchSaysWhatItFoundInstead(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	archive, config := simple.TarGzip(t), func(kind string) testregistry.Descriptor { return r.Blob(kind, []byte("{}")) }
	for want, m := range map[string]manifest{
		"a container image": {Config: config("application/vnd.oci.image.config.v1+json"), Layers: descriptors{r.Blob("application/vnd.oci.image.layer.v1.tar+gzip", archive)}},
		"a Helm chart":      {Config: config("application/vnd.cncf.helm.config.v1+json"), Layers: descriptors{r.Blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", archive)}},
		`type "x/sbom" with the layers sbom.json`: {ArtifactType: "x/sbom", Layers: descriptors{titled(r.Blob("x/y", nil), "sbom.json", false)}},
		"with no layers":      {ArtifactType: "application/vnd.opentofu.modulepkg"},
		"only [service.yaml]": flux(r, files{"service.yaml": ""}.TarGzip(t)),
	} {
		r.Put("acme/app", "v1", m)
		wantRefusal(t, oci.Options{}, at(r.Host, "v1"), oci.ErrNotModule, want)
	}
}

func TestFetchRefusesHostileArtifacts(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	huge := flux(r, simple.TarGzip(t))
	huge.Layers[0].Size = 1 << 62
	tests := map[string]struct {
		manifest manifest
		want     error
	}{
		"climbing":    {flux(r, files{"../../../../escaped.tf": ""}.TarGzip(t)), oci.ErrUnsafe},
		"link":        {flux(r, files{"main.tf": "-> ../sum"}.TarGzip(t)), oci.ErrUnsafe},
		"device":      {flux(r, simple.TarGzip(t, tar.Header{Name: "null", Typeflag: tar.TypeChar})), oci.ErrUnsafe},
		"title":       {manifest{Layers: descriptors{titled(r.Blob("x/y", []byte("#")), "../escaped.tf", false)}}, oci.ErrUnsafe},
		"stray entry": {manifest{Layers: descriptors{titled(r.Blob("x/y", files{"dir/../a.tf": ""}.TarGzip(t)), "dir", true)}}, oci.ErrUnsafe},
		"bomb":        {flux(r, files{"main.tf": strings.Repeat(" ", 2000)}.TarGzip(t)), oci.ErrTooLarge},
		"huge layer":  {huge, oci.ErrTooLarge},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			r.Put("acme/app", "v1", test.manifest)
			wantRefusal(t, oci.Options{Limits: oci.Limits{Bytes: 1000}}, at(r.Host, "v1"), test.want)
		})
	}
}

func TestFetchVerifiesEveryByte(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	r.Module("acme/app", "zip", simple)
	r.Put("acme/app", "tar", flux(r, simple.TarGzip(t)))
	r.Put("acme/app", "file", manifest{Layers: descriptors{titled(r.Blob("x/y", []byte(simple["main.tf"])), "main.tf", false)}})
	damages := map[string]func([]byte) []byte{
		"early":     func(b []byte) []byte { b[4]++; return b }, // In gzip, that is the time, which nothing checks.
		"middle":    func(b []byte) []byte { b[len(b)/2]++; return b },
		"truncated": func(b []byte) []byte { return b[:len(b)-1] },
	}
	for name, damage := range damages {
		for _, kind := range []string{"/blobs/", "/manifests/sha256"} {
			r.Intercept(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				if !strings.Contains(req.URL.Path, kind) {
					next.ServeHTTP(w, req)
					return
				}
				honest := httptest.NewRecorder()
				next.ServeHTTP(honest, req)
				_, _ = w.Write(damage(honest.Body.Bytes()))
			})
			for _, tag := range []string{"zip", "tar", "file"} {
				t.Run(name+kind+tag, func(t *testing.T) { wantRefusal(t, oci.Options{}, at(r.Host, tag), oci.ErrCorrupt) })
			}
		}
	}
}

func TestMissingTagNamesTheNearest(t *testing.T) {
	t.Parallel()
	r := testregistry.Start(t)
	for _, tag := range []string{"v1.4.0", "edge", "v2.0.0"} {
		r.Module("acme/app", tag, simple)
	}
	wantRefusal(t, oci.Options{}, at(r.Host, "1.4.0"), oci.ErrNotFound, `no tag "1.4.0"; the nearest are v1.4.0, v2.0.0`)
	wantRefusal(t, oci.Options{}, at(r.Host, ""), oci.ErrNotFound, `no tag "latest"`)
	wantRefusal(t, oci.Options{}, pinned(r.Host, someDigest), oci.ErrNotFound, "no artifact "+someDigest)
	wantRefusal(t, oci.Options{}, oci.Reference{Registry: r.Host, Repository: "other"}, oci.ErrNotFound, "no repository other")
}

func FuzzManifest(f *testing.F) {
	f.Add(`{"artifactType": "application/vnd.opentofu.modulepkg", "layers": [{"mediaType": "archive/zip", "size": 1, "digest": "` + someDigest + `"}]}`)
	f.Add(`{"manifests": [{"digest": "a", "platform": {"os": "unknown"}}, {"digest": "b"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		serve := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) })
		client := oci.NewClient(oci.Options{Transport: offline(func(req *http.Request) (*http.Response, error) { return answer(serve, req) })})
		// No manifest can hold the digest of a layer that is that very manifest.
		if _, err := client.Pull(t.Context(), at("registry.test", ""), t.TempDir()); err == nil {
			t.Error("a module came from nowhere")
		}
	})
}
