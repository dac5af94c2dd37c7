package state_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/nigari-dev/nigari/state"
)

func Example() {
	ctx := context.Background()
	store, err := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}

	lock, err := store.Lock(ctx, "prod/app", state.LockInfo{ID: "run-1", Who: "ci", Lease: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(lock.Write(ctx, state.Change{State: []byte(`{"version":4,"serial":1,"lineage":"a1"}`)}))

	// Once the lock is broken, its holder is fenced off.
	if err := store.Break(ctx, "prod/app", "run-1"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(lock.Write(ctx, state.Change{State: []byte(`{"version":4,"serial":2,"lineage":"a1"}`)}))

	record, err := store.Get(ctx, "prod/app")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("serial", record.State.Serial)
	// Output:
	// <nil>
	// prod/app: the lock was lost: it was broken, or its lease ended
	// serial 1
}
