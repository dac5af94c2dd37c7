package sso_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/sso"
	"github.com/nigari-dev/nigari/state"
)

func Example() {
	ctx := context.Background()
	store, err := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	people, err := sso.New(store, sso.Config{
		Issuer: "https://id.acme.example", ClientID: "nigari", Contact: "platform@acme.example",
		Rules: []sso.Rule{
			{Group: "developers", Role: auth.Operator, Namespaces: []string{"dev"}},
			{Group: "release", Role: auth.Approver, Namespaces: []string{"prod"}},
		},
	}, sso.Options{PublicURL: "https://nigari.acme.example", ClientSecret: "from the provider"})
	if err != nil {
		log.Fatal(err)
	}
	// A server takes both, as server.Options{Authenticator: authenticator, SSO: people}.
	authenticator, err := access.NewAuthenticator(access.NewTokens(store, access.Options{}), access.AuthenticatorOptions{People: people})
	if err != nil {
		log.Fatal(err)
	}
	_, err = authenticator.AuthenticateToken(ctx, "nigari_p_made-up")
	fmt.Println(err)
	// Output: not authenticated: this server does not know the token
}
