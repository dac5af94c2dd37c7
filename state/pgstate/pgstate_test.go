package pgstate_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/pgstate"
	"github.com/nigari-dev/nigari/state/statetest"
)

func open(t *testing.T, url string) state.Backend {
	t.Helper()
	b, err := pgstate.Open(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { b.Close() })
	return b
}

func TestConformance(t *testing.T) {
	server := testenv.Postgres(t)
	// Under this default, the loser of a race would get an error other than ErrExists.
	server.Query(t, "ALTER ROLE postgres SET default_transaction_isolation = serializable")
	statetest.Run(t, func(t *testing.T) state.Backend { return open(t, server.NewStore(t)) })
}

func TestARoleThatCanOnlyReadOpensAStore(t *testing.T) {
	server := testenv.Postgres(t)
	server.Query(t, "CREATE ROLE reader LOGIN PASSWORD '"+server.Password+"' IN ROLE pg_read_all_data")
	url := server.NewStore(t)
	reader := open(t, strings.Replace(url, "//postgres:", "//reader:", 1))
	if _, err := state.Open(t.Context(), reader, state.Options{}); !errors.Is(err, state.ErrNoStore) {
		t.Errorf("before there is a store: %v", err)
	}
	if _, err := state.Open(t.Context(), reader, state.Options{Create: true}); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("creating one: %v", err)
	}
	if _, err := state.Open(t.Context(), open(t, url), state.Options{Create: true}); err != nil {
		t.Fatal(err)
	}
	if _, err := state.Open(t.Context(), reader, state.Options{}); err != nil {
		t.Error(err)
	}
}
