package issuer_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/state"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestKeysArePublishedBeforeAndAfterTheySign(t *testing.T) {
	ctx, i := t.Context(), issuer.Issuer{Store: must(state.Open(t.Context(), state.NewMemory(), state.Options{Create: true}))}
	if _, _, err := i.Token(ctx, "me", "you", nil); !errors.Is(err, issuer.ErrNotSetUp) {
		t.Fatalf("with no key: %v", err)
	}
	for _, address := range []string{"http://nigari.example", "https://ada@nigari.example", "https://nigari.example?a", "nigari.example"} {
		if i.SetUp(ctx, address) == nil {
			t.Errorf("%s was taken", address)
		}
	}
	must(0, i.SetUp(ctx, "https://nigari.example/"))
	published := func() (keys jose.JSONWebKeySet) {
		must(0, json.Unmarshal(must(i.Documents(ctx)).Keys, &keys))
		return keys
	}
	sign := func() string {
		token, _, err := i.Token(ctx, "me", "you", map[string]string{"sub": "another"})
		return must(token, err)
	}
	verifies := func(token string, keys jose.JSONWebKeySet) bool {
		var claims jwt.Claims
		return must(jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.RS256})).Claims(keys, &claims) == nil &&
			claims.Validate(jwt.Expected{Issuer: "https://nigari.example", Subject: "me", AnyAudience: jwt.Audience{"you"}}) == nil
	}
	first, cached := sign(), published()
	must(0, i.Rotate(ctx, time.Hour))
	if len(published().Keys) != 2 {
		t.Error("a young key was rotated")
	}
	must(0, i.Rotate(ctx, 0))
	if !verifies(first, published()) || !verifies(sign(), cached) {
		t.Error("the keys do not overlap")
	}
	must(0, i.Rotate(ctx, 0))
	if verifies(first, published()) {
		t.Error("the first key is still published")
	}
}
