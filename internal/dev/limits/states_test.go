package limits_test

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
)

func newStore(t *testing.T) *state.Store {
	return must(state.Open(t.Context(), state.NewMemory(), state.Options{Create: true}))
}

func output(kind, value string) error {
	return second(outputs.FromState(io.MultiReader(
		strings.NewReader(`{"version": 4, "outputs": {"a": {"type": `+kind+`, "value": `), strings.NewReader(value), strings.NewReader("}}}"))))
}

func TestStatesAndOutputs(t *testing.T) {
	tryAll(t, []trial{
		{"a state", 256 << 20, 256<<20 + 1, "too large", func(t *testing.T, n int) error {
			doc := bytes.Repeat([]byte(" "), n)
			copy(doc, `{"version": 4, "serial": 1, "lineage": "a"}`)
			_, err := must(state.Open(t.Context(), must(filestate.Open(t.TempDir())), state.Options{Create: true})).Put(t.Context(), "a", state.Change{State: doc})
			return err
		}},
		{"a record's parts", 1000, 1001, "1000", func(t *testing.T, n int) error {
			parts := map[string][]byte{}
			for i := range n {
				parts[fmt.Sprint(i)] = []byte("a")
			}
			return second(newStore(t).Put(t.Context(), "a", state.Change{Parts: parts}))
		}},
		{"a record's key", 640, 641, "640", func(t *testing.T, n int) error {
			return second(newStore(t).Lock(t.Context(), strings.Repeat("aaaaaa/", n)[:n], state.LockInfo{}))
		}},
		{"the text of a state's outputs", 64<<20 - 100, 64<<20 + 1, "64 MiB", func(_ *testing.T, n int) error {
			return output(`"string"`, `"`+strings.Repeat("a", n)+`"`)
		}},
		{"their values, types included", 1_999_990, 2_000_001, "2000000", func(_ *testing.T, n int) error {
			return output(`["list", "bool"]`, "["+strings.Repeat("true,", n-1)+"true]")
		}},
		{"their nesting", 255, 257, "256", func(_ *testing.T, n int) error {
			return output(nested(`["list", `, `"bool"`, "]", n), nested("[", "true", "]", n))
		}},
		{"their sets within sets", 6, 7, "6", func(_ *testing.T, n int) error {
			return output(nested(`["set", `, `"bool"`, "]", n), nested("[", "true", "]", n))
		}},
		{"a set of fractions", 1000, 10_000, "too large", func(_ *testing.T, n int) error {
			return output(`["set", "number"]`, "["+joined(n, func(i int) string { return fmt.Sprint(i, ".1") })+"]")
		}},
		{"a number's exponent", 999, 1001, "too large", func(_ *testing.T, n int) error { return output(`"number"`, fmt.Sprint("1e-", n)) }},
		{"a number's digits", 4096, 4097, "too large", func(_ *testing.T, n int) error { return output(`"number"`, "0."+strings.Repeat("1", n-2)) }},
	})
}

func TestTokens(t *testing.T) {
	tryAll(t, []trial{
		{"a bearer token", 16 << 10, 16<<10 + 1, "16", func(t *testing.T, n int) error {
			return second(auth.StaticToken(strings.Repeat("a", n)).Token(t.Context()))
		}},
		{"a token's namespaces", 256, 257, "256", func(_ *testing.T, n int) error {
			return auth.Grant{Role: auth.Viewer, Namespaces: strings.Split(joined(n, func(i int) string { return fmt.Sprint(i) }), ",")}.Validate()
		}},
		{"tokens issued by tokens", 8, 9, "8", func(t *testing.T, n int) error {
			tokens, issuer := access.NewTokens(newStore(t), access.Options{}), auth.Root("root")
			authenticator := must(access.NewAuthenticator(tokens, access.AuthenticatorOptions{}))
			for i := range n {
				request := access.Request{Name: fmt.Sprint(i), Grant: auth.Grant{Role: auth.Admin}, Lifetime: time.Duration(100-i) * time.Hour}
				_, secret, err := tokens.Issue(t.Context(), issuer, request)
				if err != nil {
					return err
				}
				issuer = must(authenticator.AuthenticateToken(t.Context(), secret))
			}
			return nil
		}},
	})
}
