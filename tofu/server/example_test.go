package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/server"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// behindProxy trusts the header that a company's sign-in proxy sets.
type behindProxy struct{}

func (behindProxy) Authenticate(r *http.Request) (auth.Principal, error) {
	name := r.Header.Get("X-Signed-In-As")
	if name == "" {
		return auth.Principal{}, auth.ErrUnauthenticated
	}
	return auth.Grant{Role: auth.Viewer, Namespaces: []string{"shop"}}.Principal(auth.Identity{Kind: auth.User, Name: name}), nil
}

func Example() {
	ctx := context.Background()
	store, err := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	if err != nil {
		panic(err)
	}
	tofu := &workspacetest.Tofu{} // nigari.Open gives an engine with the real one
	handler, err := server.New(server.Options{
		Engine: workspace.New(workspace.Options{Store: store, Modules: tofu, Executor: tofu}), Authenticator: behindProxy{},
	})
	if err != nil {
		panic(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/infra/", http.StripPrefix("/infra", handler))

	for _, namespace := range []string{"shop", "bank"} {
		request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/infra/api/v1/namespaces/"+namespace+"/workspaces", nil)
		request.Header.Set("X-Signed-In-As", "ann")
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, request)
		fmt.Println(namespace, answer.Code)
	}
	// Output:
	// shop 200
	// bank 403
}
