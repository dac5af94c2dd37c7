package oidc_test

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/state"
)

// A job that has both an identity and a key is known by its identity.
func Example() {
	ctx := context.Background()
	ci := newIssuer()
	defer ci.Close()
	server := ci.trust(state.NewMemory())
	getenv := ci.github("/mint?api-version=2") // os.Getenv, in a real job

	job := oidc.SessionSource(oidc.JobSource(getenv, audience, nil), exchangeWith(server), oidc.SessionOptions{Now: ci.now})
	source := auth.PreferJob(job, auth.StaticToken("a-configured-key"))

	who, err := server.AuthenticateToken(ctx, must(source.Token(ctx)))
	fmt.Println(who.Identity.Subject, who.Namespaces, err)
	// Output: repo:acme/infra:ref:refs/heads/main [shop] <nil>
}
