// Embed applies the manifests in a folder from Go, and prints each Workspace's outputs.
//
//	go run ./examples/embed examples/manifests
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/nigari-dev/nigari"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func main() {
	if err := apply(context.Background(), os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func apply(ctx context.Context, paths []string, out io.Writer) error {
	engine, err := nigari.Open(ctx, nigari.Options{Store: ".nigari", Create: true, Env: os.Environ()})
	if err != nil {
		return err
	}
	defer engine.Close()

	report, err := engine.Apply(ctx, nigari.Load(paths, nigari.LoadOptions{}), workspace.ApplyOptions{})
	if err != nil {
		return err
	}
	for _, result := range report {
		fmt.Fprintf(out, "%s: %s\n", result.Key.Name, result.Outcome)
		if published, err := engine.Outputs(ctx, result.Key); err == nil {
			fmt.Fprint(out, published.Outputs.Text(false))
		}
	}
	return report.Err()
}
