package pgstate_test

import (
	"context"
	"log"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/pgstate"
)

func ExampleOpen() {
	ctx := context.Background()
	backend, err := pgstate.Open(ctx, "postgres://nigari@db.internal/infra?search_path=prod")
	if err != nil {
		log.Fatal(err)
	}
	defer backend.Close()
	if store, err := state.Open(ctx, backend, state.Options{Create: true}); err == nil {
		log.Print("opened the store ", store.ID())
	}
}
