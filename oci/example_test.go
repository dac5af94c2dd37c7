package oci_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"
	"os"

	"github.com/nigari-dev/nigari/internal/test/testregistry"
	"github.com/nigari-dev/nigari/oci"
)

func Example() {
	registry := httptest.NewServer(testregistry.Handler())
	defer registry.Close()
	dir, err := os.MkdirTemp("", "pulled")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ctx, client := context.Background(), oci.NewClient(oci.Options{})
	ref, err := oci.ParseReference("oci://" + registry.Listener.Addr().String() + "/acme/greeting:1.0.0")
	if err != nil {
		log.Fatal(err)
	}
	digest, err := client.Push(ctx, "testdata/greeting", ref)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(digest)

	if _, err := client.Pull(ctx, ref, dir); err != nil {
		log.Fatal(err)
	}
	text, err := os.ReadFile(dir + "/main.tf")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// sha256:8935bdcb09d467c2cfe73ddd66834bb7e8be9d27ca4af518280c596ec662584e
	// output "text" { value = "hello" }
}
