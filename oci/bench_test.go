package oci_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

// BenchmarkPull200MB pulls one module by turns with this package and with oras,
// from docker-registry over TLS. "x-oras" is our time over theirs, and "MB-allocated"
// is all that a pull allocates, which bounds its heap.
func BenchmarkPull200MB(b *testing.B) {
	r, source := testregistry.StartDocker(b), b.TempDir()
	simple.Write(b, source+"/module")
	random := rand.NewChaCha8([32]byte{})
	for i := range 200 {
		data, _ := io.ReadAll(io.LimitReader(random, 1e6))
		files{fmt.Sprintf("data/%d.bin", i): "x" + string(data[1:])}.Write(b, source+"/module")
	}
	newClient := func(cache string) *oci.Client {
		return oci.NewClient(oci.Options{CacheDir: cache, CAFiles: []string{r.CAFile}}).As("", r.Secret())
	}
	push(b, newClient(""), source+"/module", at(r.Host, "zip"))
	r.Run(b, source, "oras", "push", r.Host+"/acme/app:tar", "module")
	// oras pulls only layers that have a name.
	r.Run(b, source, "oras", "manifest", "fetch", "--output", "manifest.json", r.Host+"/acme/app:zip")
	data, err := os.ReadFile(source + "/manifest.json")
	if err != nil {
		b.Fatal(err)
	}
	files{"manifest.json": string(data[:len(data)-len("}]}")]) + `,"annotations":{"org.opencontainers.image.title":"module.zip"}}]}`}.Write(b, source)
	r.Run(b, source, "oras", "manifest", "push", r.Host+"/acme/app:zip", "manifest.json")

	for _, tag := range []string{"zip", "tar"} {
		b.Run(tag, func(b *testing.B) {
			var ours, theirs time.Duration
			var before, after runtime.MemStats
			for b.Loop() {
				dir := b.TempDir()
				runtime.ReadMemStats(&before)
				start := time.Now()
				artifact, err := newClient(dir+"/cache").Fetch(b.Context(), at(r.Host, tag))
				if err != nil {
					b.Fatal(err)
				}
				ours += time.Since(start)
				runtime.ReadMemStats(&after)
				artifact.Release()
				_ = os.RemoveAll(dir + "/cache")

				start = time.Now()
				r.Run(b, dir, "oras", "pull", r.Host+"/acme/app:"+tag)
				if tag == "zip" {
					if err := exec.Command(testenv.Tool(b, "unzip"), "-q", dir+"/module.zip", "-d", dir+"/module").Run(); err != nil {
						b.Fatal(err)
					}
				}
				theirs += time.Since(start)
				if _, err := os.Stat(dir + "/module/data/199.bin"); err != nil {
					b.Fatal(err)
				}
				_ = os.RemoveAll(dir)
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-oras")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6, "MB-allocated")
		})
	}
}
