// Pull fetches a module from a registry, verified, with the credentials of `docker login`.
//
//	go run ./examples/pull oci://registry.example/acme/network:1.4.0 ./network
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/nigari-dev/nigari/oci"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: pull ADDRESS DIR")
	}
	digest, err := pull(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(digest)
}

func pull(ctx context.Context, address, dir string) (digest string, err error) {
	ref, err := oci.ParseReference(address)
	if err != nil {
		return "", err
	}
	digest, err = oci.NewClient(oci.Options{DockerConfig: true}).Pull(ctx, ref, dir)
	if errors.Is(err, oci.ErrUnauthorized) {
		err = fmt.Errorf("run `docker login %s`: %w", ref.Registry, err)
	}
	return digest, err
}
