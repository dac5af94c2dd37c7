package gateway_test

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/nigari-dev/nigari/tofu/gateway"
)

// This installs the provider from its registry, so its output is not checked.
func Example() {
	ctx := context.Background()
	g, err := gateway.New(ctx, gateway.Options{Sources: gateway.Sources{Providers: []string{"hashicorp/random"}, Env: os.Environ()}})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close(ctx)
	handler, err := g.Handler(gateway.Access{Stateless: true, NoAuth: true})
	if err == nil {
		err = http.ListenAndServe("127.0.0.1:8080", handler)
	}
	log.Print(err)
}
