package blobstate_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"testing"

	"gocloud.dev/blob/fileblob"
	"gocloud.dev/blob/memblob"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/blobstate"
	"github.com/nigari-dev/nigari/state/statetest"
)

func Example() {
	ctx := context.Background()
	// With its driver imported, s3://acme-state/prod?region=eu-west-1 opens the same way.
	backend, err := blobstate.Open(ctx, "mem://acme-state/prod", blobstate.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer backend.Close()

	store, err := state.Open(ctx, backend, state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	record, err := store.Put(ctx, "app", state.Change{State: []byte(`{"version":4,"serial":7,"lineage":"a1"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("serial", record.State.Serial)
	// Output: serial 7
}

// The tests against real servers are in internal/drivers.
func TestMemoryBucketConforms(t *testing.T) {
	bucket := memblob.OpenBucket(nil)
	defer bucket.Close()
	statetest.Run(t, func(t *testing.T) state.Backend {
		b, err := blobstate.New(bucket, t.Name(), blobstate.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return b
	})
}

func TestBadURLIsRefusedWithTheReason(t *testing.T) {
	for url, want := range map[string]string{
		"file://" + t.TempDir():     "cannot create atomically",
		"bucket/prefix":             "looks like",
		"mem://a/%zz?hunter2":       "looks like",
		"mem://user:hunter2@bucket": "no credentials",
		"s4://bucket":               "no driver for s4://",
		"mem://bucket?prefix=a":     "as the URL's path",
		"mem://bucket/a/../b":       ".. segment",
		"mem://bucket?colour=red":   "colour",
	} {
		if _, err := blobstate.Open(t.Context(), url, blobstate.Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v; want %q", url, err, want)
		}
	}
}

func TestOpenFileBucketIsRefused(t *testing.T) {
	bucket, err := fileblob.OpenBucket(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer bucket.Close()
	if _, err := blobstate.New(bucket, "", blobstate.Options{}); err == nil {
		t.Error("it was accepted")
	}
}
