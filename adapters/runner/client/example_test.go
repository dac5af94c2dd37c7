package client_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

func Example() {
	// This stands in for `nigari serve`.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Nigari-API-Version", "1")
		fmt.Fprint(w, `{"outputs": {"vpc_id": {"value": "vpc-1", "type": "string"}}, "withheld": ["password"]}`)
	}))
	defer server.Close()

	c, err := client.New(server.URL, client.Options{Token: auth.StaticToken("nigari_t_example")})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	shared, err := c.Outputs(context.Background(), manifest.Key{Namespace: "platform", Name: "network"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(shared.Outputs["vpc_id"].Raw(), shared.Withheld)
	// Output: vpc-1 [password]
}
