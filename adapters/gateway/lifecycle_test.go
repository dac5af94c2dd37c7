package gateway_test

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

// A life is what the life-cycle suite needs to know of a type.
type life struct {
	typeName string
	create   string
	// first and second are patches that set the same attribute to two values.
	first, second string
	importID      string // by default, the object's id
}

// liveAll takes an object of each type through its life. Provider is that section of the file.
func liveAll(t *testing.T, provider string, lives []life) {
	lines := []string{provider, "api: {single_blocks: objects, dry_runs: operations}", "resources:"}
	for _, l := range lives {
		lines = append(lines, "  "+l.typeName+": {}")
	}
	path := writeFile(t, strings.Join(lines, "\n"))
	// The second gateway has a store of its own, so what it changes is drift to the first.
	ours, theirs := start(t, nil, "--config", path), start(t, nil, "--config", path)
	for _, l := range lives {
		t.Run(l.typeName, func(t *testing.T) {
			t.Parallel()
			l.live(ours.in(t), theirs.in(t))
		})
	}
}

func (l life) live(s, elsewhere *server) {
	const unchanged = `"action":"none"`
	_, route, _ := strings.Cut(l.typeName, "_")
	collection := "a/" + route
	made := s.do("POST", collection, l.create).want(201)
	object := made.location()
	change := func(s *server, patch string) {
		s.t.Helper()
		s.do("PATCH", object+"/-/plan", patch).want(200, `"action":"update"`)
		s.do("PATCH", object, patch).want(200)
		s.do("PATCH", object+"/-/plan", "{}").want(200, unchanged)
	}
	roundTrip := func() {
		s.t.Helper()
		got := s.do("GET", object, "").want(200).body
		s.do("PUT", object+"/-/plan", got).want(200, unchanged)
		s.do("PUT", object, got).want(200, got)
		s.do("PATCH", object, "{}").want(200, got)
	}
	roundTrip()
	change(s, l.first)

	s.do("DELETE", object+"?forget=true", "").want(204)
	s.do("GET", object, "").want(404)
	adopt := collection + "?adopt=" + url.QueryEscape(cmp.Or(l.importID, made.get("id")))
	object = s.do("POST", adopt, "").want(201).location()
	change(s, l.second)
	roundTrip()

	elsewhere.do("POST", adopt, "").want(201)
	change(elsewhere, l.first)
	s.do("PUT", object+"/-/plan", s.do("GET", object, "").want(200).body).want(200, unchanged)
	change(s, "{}")
	s.do("PATCH", object+"/-/plan", l.second).want(200, unchanged)

	s.do("DELETE", object, "").want(204)
	s.do("GET", object, "").want(404)
	elsewhere.do("GET", object, "").want(404)
}

var sampleLife = life{
	typeName: "sample_thing", first: `{"size":2}`, second: `{"size":3}`,
	create: `{"name":"x","secret":"s","enabled":false,"tags":{"a":"1"},"groups":["b","a"],"settings":{"key":"s"},"rules":[{"key":"r","secret":"s"}],
		"members":[{"key":"m"}],"endpoints":{"e":{"key":"e"}},"mount":[{"key":"d"}],"owner":{"team":"ops"}}`,
}

func TestLifeCycleOfTheSampleProvider(t *testing.T) {
	t.Parallel()
	provider := fmt.Sprintf("provider: {name: sample, binary_path: %q, config: {directory: %q}}", testprovider.Path(t), t.TempDir())
	liveAll(t, provider, []life{sampleLife})
}

func postgresProvider(t *testing.T, db testenv.PostgresServer) string {
	return fmt.Sprintf("provider: {name: postgresql, binary_path: %q, config: {host: %s, port: %d, username: %s, password: %s, sslmode: disable}}",
		testenv.ProviderPath(t, "postgresql"), db.Host, db.Port, db.User, db.Password)
}

func TestLifeCycleOnPostgreSQL(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	db.Query(t, "CREATE ROLE one; CREATE ROLE two")
	liveAll(t, postgresProvider(t, db), []life{
		{typeName: "postgresql_role", create: `{"name":"alice","login":true,"inherit":false}`, first: `{"connection_limit":1}`, second: `{"connection_limit":2}`},
		{typeName: "postgresql_database", create: `{"name":"shop"}`, first: `{"connection_limit":1}`, second: `{"connection_limit":2}`},
		{typeName: "postgresql_schema", create: `{"name":"app"}`, first: `{"owner":"one"}`, second: `{"owner":"two"}`},
	})
}
