package filestate_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	backend, err := filestate.Open(dir)
	if err != nil {
		log.Fatal(err)
	}
	store, err := state.Open(ctx, backend, state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	if _, err := store.Put(ctx, "prod/app", state.Change{Parts: map[string][]byte{"status": []byte("ready")}}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(store.Keys(ctx, "prod/", "", 0))
	// Output: [prod/app] <nil>
}
