// Stateserver serves states from a bucket to plain OpenTofu, with locks and history.
// It asks for no password, so it listens on loopback alone.
//
//	go run ./examples/stateserver 's3://acme-state/prod?region=eu-west-1'
//
// A module then uses it so:
//
//	backend "http" {
//	  address        = "http://127.0.0.1:8080/app"
//	  lock_address   = "http://127.0.0.1:8080/app"
//	  unlock_address = "http://127.0.0.1:8080/app"
//	}
package main

import (
	"context"
	"log"
	"net/http"
	"os"

	_ "gocloud.dev/blob/s3blob" // s3://

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/blobstate"
	"github.com/nigari-dev/nigari/state/httpstate"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: stateserver URL")
	}
	handler, err := open(context.Background(), os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", handler))
}

func open(ctx context.Context, url string) (http.Handler, error) {
	bucket, err := blobstate.Open(ctx, url, blobstate.Options{})
	if err != nil {
		return nil, err
	}
	store, err := state.Open(ctx, bucket, state.Options{Create: true})
	if err != nil {
		return nil, err
	}
	return httpstate.New(store, httpstate.Options{}), nil
}
