package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/statetest"
)

func TestConformance(t *testing.T) {
	server := testenv.Postgres(t)
	connect := func(t *testing.T, schema string) table {
		backend, err := open(t.Context(), fmt.Sprintf("host=%s port=%d user=%s password=%s sslmode=disable search_path=%s",
			server.Host, server.Port, server.User, server.Password, schema))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { backend.db.Close() })
		return backend
	}
	admin := connect(t, "public")
	statetest.Run(t, func(t *testing.T) state.Backend {
		schema := "s" + strings.ToLower(rand.Text())
		if _, err := admin.db.ExecContext(t.Context(), "CREATE SCHEMA "+schema); err != nil {
			t.Fatal(err)
		}
		return connect(t, schema)
	})
}
