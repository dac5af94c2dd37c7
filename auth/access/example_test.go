package access_test

import (
	"context"
	"fmt"
	"log"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
)

func Example() {
	ctx := context.Background()
	store, err := state.Open(ctx, state.NewMemory(), state.Options{Create: true})
	if err != nil {
		log.Fatal(err)
	}
	tokens := access.NewTokens(store, access.Options{})
	door, err := access.NewAuthenticator(tokens, access.AuthenticatorOptions{})
	if err != nil {
		log.Fatal(err)
	}

	root := auth.Root("setup")
	_, secret, err := tokens.Issue(ctx, root, access.Request{Name: "deploy", Grant: auth.Grant{Role: auth.Operator, Namespaces: []string{"shop"}}})
	if err != nil {
		log.Fatal(err)
	}
	who, err := door.AuthenticateToken(ctx, secret)
	fmt.Println(who.Name, err, who.Check(auth.Run, "shop"))

	if err := tokens.Revoke(ctx, root, "deploy"); err != nil {
		log.Fatal(err)
	}
	_, err = door.AuthenticateToken(ctx, secret)
	fmt.Println(err)
	// Output:
	// token:deploy <nil> <nil>
	// not authenticated: token deploy, or one that issued it, was revoked
}
