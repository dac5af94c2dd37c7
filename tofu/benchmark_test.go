package tofu_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/tofu"
)

func BenchmarkRandomString(b *testing.B) {
	path := testenv.ProviderPath(b, "random")
	p := start(b, path, tofu.Options{})
	check(b, p.Configure(b.Context(), cty.NilVal))
	config := value(`{"length": 16}`)
	benchmarkWarm(b, p, "random_string", func() cty.Value { return config })

	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			start(b, path, tofu.Options{}).Close()
		}
	})
	b.Run("create by the binary", func(b *testing.B) {
		binary := newBinarySide(b, "random", path)
		binary.write(b, map[string]string{"random_string.a": text(b, config)})
		for b.Loop() {
			if got := binary.apply(b)["random_string.a"]; got.Action != tofu.Create || got.Failed {
				b.Fatalf("got %v", got)
			}
			check(b, os.Remove(filepath.Join(binary.dir, "terraform.tfstate")))
		}
	})
}

func BenchmarkPostgresRole(b *testing.B) {
	p := start(b, testenv.ProviderPath(b, "postgresql"), tofu.Options{})
	check(b, p.Configure(b.Context(), value("%s", postgresConfig(testenv.Postgres(b)))))
	n := 0
	benchmarkWarm(b, p, "postgresql_role", func() cty.Value {
		n++
		return value(`{"name": %q}`, fmt.Sprint("role", n))
	})
}

func benchmarkWarm(b *testing.B, p *tofu.Provider, resourceType string, config func() cty.Value) {
	object, err := p.Create(b.Context(), resourceType, config())
	check(b, err)
	b.Run("read", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := p.Read(b.Context(), object)
			check(b, err)
		}
	})
	b.Run("create", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			_, err := p.Create(b.Context(), resourceType, config())
			check(b, err)
		}
	})
}
