package install_test

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testrelease"
	"github.com/nigari-dev/nigari/internal/test/testtree"
	"github.com/nigari-dev/nigari/tofu/install"
)

// BenchmarkProvider installs a package of 64 MiB from a registry. The memory
// that it takes, the server's included, does not grow with the package.
func BenchmarkProvider(b *testing.B) {
	content := make([]byte, 64<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	s := testrelease.Start(b)
	publishToRegistry(b, s, testtree.Files{"terraform-provider-widget": string(content)}.Zip(b), nil)
	o := options(b, "", s)
	for _, cache := range []string{"empty", "filled"} {
		b.Run(cache, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if cache == "empty" {
					_ = os.RemoveAll(o.CacheDir)
				}
				installer := install.New(o)
				if _, err := installer.Provider(b.Context(), install.Request{Source: s.Host + "/acme/widget"}); err != nil {
					b.Fatal(err)
				}
				installer.Close()
			}
		})
	}
}
