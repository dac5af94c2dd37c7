package httpstate_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
	"github.com/nigari-dev/nigari/state/httpstate"
)

func Example() {
	store, err := state.Open(context.Background(), state.NewMemory(), state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	server := httptest.NewServer(httpstate.New(store, httpstate.Options{}))
	defer server.Close()

	for _, serial := range []int{2, 1} {
		doc := fmt.Sprintf(`{"version":4,"serial":%d,"lineage":"a1"}`, serial)
		resp, err := http.Post(server.URL+"/prod/app", "application/json", strings.NewReader(doc))
		if err != nil {
			log.Fatal(err)
		}
		resp.Body.Close()
		fmt.Println("serial", serial, resp.Status)
	}
	// Output:
	// serial 2 200 OK
	// serial 1 409 Conflict
}

// A complete state server, for modules with this backend:
//
//	backend "http" {
//	  address        = "http://127.0.0.1:8080/prod/app"
//	  lock_address   = "http://127.0.0.1:8080/prod/app"
//	  unlock_address = "http://127.0.0.1:8080/prod/app"
//	}
func Example_server() {
	backend, err := filestate.Open("states")
	if err != nil {
		log.Fatal(err)
	}
	store, err := state.Open(context.Background(), backend, state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", httpstate.New(store, httpstate.Options{})))
}
