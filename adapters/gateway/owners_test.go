package gateway_test

import (
	"os"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

// checkOneOwner needs a gateway for the sample provider. It is run on each kind of store.
func checkOneOwner(t *testing.T, s *server) {
	for range 2 {
		s.do("POST", "shop/thing", `{"name":"app"}`, "Idempotency-Key: k").want(201)
	}
	s.do("GET", "shop/thing", "").want(200, `"id":"app"`)
	for _, query := range []string{"", "?dryRun=true"} {
		s.do("POST", "blog/thing"+query, `{"name":"app"}`).want(409, "owned_elsewhere", "!shop")
	}
	s.do("POST", "blog/thing?adopt=app&dryRun=true", "").want(409, "owned_elsewhere")
	s.do("POST", "blog/thing?adopt=app", "").want(409, "owned_elsewhere")
	s.do("POST", "blog/thing", `{"name":"own","note":"app"}`).want(201)
	s.do("PATCH", "blog/thing/own?allowReplace=true", `{"name":"app"}`).want(409, "owned_elsewhere")
	s.do("GET", "blog/thing/own", "").want(200)

	s.do("DELETE", "shop/thing/app?forget=true", "").want(204)
	var adoptions []func() answer
	for _, namespace := range []string{"a", "b", "c", "d"} {
		adoptions = append(adoptions, s.later("POST", namespace+"/thing?adopt=app", ""))
	}
	statuses := map[int]int{}
	for _, adoption := range adoptions {
		statuses[adoption().status]++
	}
	if statuses[201] != 1 || statuses[409] != 3 {
		t.Errorf("four namespaces adopted one object at once, and got %v", statuses)
	}
}

func TestAnObjectHasOneOwner(t *testing.T) {
	t.Parallel()
	checkOneOwner(t, startSample(t, plainSample))
}

// PostgreSQL's provider answers the create of a schema that exists with that schema.
func TestACreateTakesNoOtherNamespacesSchema(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	file := postgresProvider(t, db) + "\nresources: {postgresql_schema: {}, postgresql_grant_role: {}}\n"
	s := start(t, nil, "--config", writeFile(t, file))
	db.Query(t, "CREATE ROLE blog")
	db.Query(t, "CREATE DATABASE other")
	s.do("POST", "shop/schema", `{"name":"app"}`).want(201)
	db.Query(t, "CREATE TABLE app.orders (id int)")
	for _, body := range []string{`{"name":"app","drop_cascade":true}`, `{"name":"app","owner":"blog"}`, `{"name":"app","database":"postgres","owner":"blog"}`} {
		s.do("POST", "blog/schema", body).want(409, "owned_elsewhere", "nothing was changed")
	}
	s.do("DELETE", "blog/schema/postgres.app", "").want(404)
	s.do("POST", "blog/schema", `{"name":"app","database":"other"}`).want(201)
	s.do("POST", "blog/schema", `{"name":"mine"}`).want(201)
	s.do("PATCH", "blog/schema/postgres.mine", `{"name":"app"}`).want(409, "owned_elsewhere")
	s.do("GET", "shop/schema/postgres.app", "").want(200, `"owner":"postgres"`)
	s.do("POST", "shop/schema", `{"name":"blog","owner":"blog"}`).want(201)
	s.do("POST", "blog/schema", `{"name":"posts","owner":"blog"}`).want(201)
	checkOwnerKnownAfterwards(t, s, db)

	// With credentials for each namespace the gateway leaves it to PostgreSQL, so a store can come to hold two records.
	separate := start(t, []string{"PG_BLOG__USERNAME=" + db.User}, "--store", s.store, "--config", writeFile(t, file+"namespaces: {env: {prefix: PG_}}"))
	separate.do("POST", "blog/schema", `{"name":"app","drop_cascade":true}`).want(201)
	s.do("DELETE", "blog/schema/postgres.app", "").want(409, "owned_elsewhere", "forget")
	s.do("DELETE", "blog/schema/postgres.app?forget=true", "").want(204)
	db.Query(t, "SELECT * FROM app.orders")
}

// The ID of a role's membership does not end with a setting, so it is known only once the provider has acted.
func checkOwnerKnownAfterwards(t *testing.T, s *server, db testenv.PostgresServer) {
	const membership = `{"role":"blog","grant_role":"pg_monitor"}`
	s.do("POST", "shop/grant_role", membership).want(201)
	s.do("POST", "blog/grant_role", membership).want(409, "owned_elsewhere", "neither recorded nor deleted")
	s.do("GET", "blog/grant_role", "").want(200, `{"items":[]}`)
	holds(t, "the membership", db.Query(t, "SELECT pg_has_role('blog', 'pg_monitor', 'member')::text"), "true")
}

func TestForgetAndUntaintChangeOnlyTheRecord(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample)
	only := func(verb string) string { return s.token(verb, "-n", "a", "--permission", "gateway:sample:*:"+verb) }
	deleter, forgetter, updater, untainter := only("delete"), only("forget"), only("update"), only("untaint")

	s.do("POST", "a/thing", `{"name":"half","fault":"half"}`).want(502)
	s.do("POST", "a/thing/half/-/untaint", "", updater).want(403)
	s.do("POST", "a/thing/half/-/untaint", "", untainter).want(200)
	s.do("PATCH", "a/thing/half", `{"fault":null}`).want(200)

	if err := os.WriteFile(testprovider.File(s.things, "half"), []byte("unreadable"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.do("DELETE", "a/thing/half", "").want(502, "forget=true")
	s.do("DELETE", "a/thing/half?forget=true", "", deleter).want(403)
	s.do("DELETE", "a/thing/half", "", forgetter).want(403)
	s.do("DELETE", "a/thing/half?forget=true&dryRun=true", "", forgetter).want(200, `"action":"forget"`)
	s.do("DELETE", "a/thing/half?forget=true", "", forgetter).want(204)
	if listed := s.do("GET", "a/thing", "").body; !s.exists("half") || strings.Contains(listed, "half") {
		t.Errorf("the object is gone, or its record is not: %s", listed)
	}
	audit, _, _ := run(t, nil, "audit", "--store", s.store)
	holds(t, "the audit log", audit, "began to forget", "began to untaint")
}
