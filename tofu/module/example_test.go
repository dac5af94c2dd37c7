package module_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/nigari-dev/nigari/tofu/module"
)

func Example() {
	// A snapshot takes along the local modules that the root module calls.
	var snapshot bytes.Buffer
	digest, err := module.Pack(&snapshot, "./testdata/repo/envs/prod", module.PackOptions{})
	if err != nil {
		log.Fatal(err)
	}

	// Whoever has the snapshot needs no checkout.
	cache, err := os.MkdirTemp("", "modules")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)
	fetcher := module.NewFetcher(module.Options{
		CacheDir: cache,
		Snapshots: func(context.Context, string, string) (io.ReadCloser, error) {
			return io.NopCloser(&snapshot), nil
		},
	})
	m, err := fetcher.Fetch(context.Background(), module.Ref{Source: "./prod", Digest: digest})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Dir)
	fmt.Printf("%+v\n", m.Declared.Variables["size"])
	// Output:
	// envs/prod
	// {Required:true Sensitive:false Type:string Description:}
}
