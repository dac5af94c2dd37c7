package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	vault "github.com/hashicorp/vault/api"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
)

func TestEachNamespaceHasAProcessWithinBounds(t *testing.T) {
	t.Parallel()
	things := t.TempDir()
	env := []string{"SAMPLE_A__TOKEN=token-of-a", "SAMPLE_B_2__TOKEN=token-of-b", "SAMPLE_C__TOKEN=token-of-c", "SAMPLE_BAD__TOKEN=wrong"}
	s := start(t, env, "--config", sampleFile(t, things, plainSample+"namespaces: {env: {prefix: SAMPLE_}, max_providers: 2}"))
	s.do("GET", "a/process", "").want(200, `"token":"token-of-a"`, "!token-of-b")
	s.do("GET", "b_2/process", "").want(404)
	s.do("GET", "nobody/process", "").want(404)
	s.do("GET", "bad/process", "").want(502, "!wrong")

	// A is the least recently used, but it is busy, so b-2 makes room for c.
	slow := s.later("POST", "a/thing", waiting)
	testprovider.AwaitStart(t, things, "slow")
	s.do("GET", "b-2/process", "").want(200, `"token":"token-of-b"`)
	s.do("GET", "c/process", "").want(200, `"token":"token-of-c"`)
	s.do("GET", "/-/providers", "").want(200, `"namespace":"a"`, `"namespace":"c"`, `!"b-2"`)
	testprovider.Release(t, things, "slow")
	slow().want(201)
	s.do("GET", "/-/metrics", "").want(200, `nigari_gateway_processes{provider="sample"} 2`,
		`nigari_gateway_requests_total{action="create",provider="sample",status="201",type="sample_thing"} 1`)
}

func TestProcessesAreRecycledWithoutDroppingARequest(t *testing.T) {
	t.Parallel()
	s := startSample(t, plainSample+"namespaces: {max_calls: 10, idle: 200ms}")
	slow := s.later("POST", "a/thing", waiting)
	testprovider.AwaitStart(t, s.things, "slow")
	pids := map[int]bool{}
	for range 8 {
		pids[s.pid()] = true
	}
	if len(pids) < 2 {
		t.Error("the process was not replaced")
	}
	testprovider.Release(t, s.things, "slow")
	slow().want(201)
	eventually(t, "all have stopped", func() bool { return s.do("GET", "/-/providers", "").body == `{"sample":[]}` })
}

type vaultAdmin struct {
	t testing.TB
	*vault.Client
}

func (v vaultAdmin) write(path string, data map[string]any) map[string]any {
	v.t.Helper()
	var answer *vault.Secret
	var err error
	// A new KV 2 engine refuses requests for a moment.
	eventually(v.t, "Vault is ready", func() bool {
		answer, err = v.Logical().Write(path, data)
		return err == nil || !strings.Contains(err.Error(), "pgrad")
	})
	if err != nil {
		v.t.Fatal(err)
	} else if answer == nil {
		return nil
	}
	return answer.Data
}

func (v vaultAdmin) put(path string, data map[string]any) {
	v.write("secret/data/"+path, map[string]any{"data": data})
}

func TestVault(t *testing.T) {
	t.Parallel()
	server := testenv.Vault(t)
	client, err := vault.NewClient(&vault.Config{Address: server.Address})
	if err != nil {
		t.Fatal(err)
	}
	client.SetToken(server.Token)

	t.Run("a token reads only the namespace's own path", func(t *testing.T) {
		v := vaultAdmin{t, client}
		v.put("sample/a", map[string]any{"token": "first"})
		v.put("elsewhere", map[string]any{"token": "not-for-tenants"})
		s := start(t, server.Env, "--config", sampleFile(t, t.TempDir(), plainSample+`
api: {namespace_pattern: ".*"}
namespaces:
  refresh: 1ns
  vault: {address: "${VAULT_ADDR}", token: "${VAULT_TOKEN}", path: "sample/{namespace}"}`))
		before := s.pid()
		if s.pid() != before {
			t.Error("the same credentials restarted the provider")
		}
		for namespace, status := range map[string]int{"..%2Felsewhere": 400, "%2E%2E": 400, "..%252Felsewhere": 404, "a%3Fversion=1": 404, "a%23": 404, "b": 404} {
			s.do("GET", namespace+"/process", "").want(status)
		}
		v.put("sample/a", map[string]any{"token": "second"})
		s.do("GET", "a/process", "").want(200, `"token":"second"`)
		if err := v.KVv2("secret").Delete(t.Context(), "sample/a"); err != nil {
			t.Fatal(err)
		}
		s.do("GET", "a/process", "").want(404)
	})
	t.Run("two teams share a PostgreSQL", func(t *testing.T) { twoTeams(t, vaultAdmin{t, client}) })
}

// twoTeams serves the example's file.
func twoTeams(t *testing.T, v vaultAdmin) {
	db := testenv.Postgres(t)
	for _, team := range []string{"shop", "blog"} {
		db.Query(t, fmt.Sprintf("CREATE ROLE %s LOGIN CREATEDB CREATEROLE PASSWORD 'password-of-%[1]s'", team))
		v.put("postgresql/"+team, map[string]any{"username": team, "password": "password-of-" + team})
	}
	v.write("sys/auth/approle", map[string]any{"type": "approle"})
	v.write("sys/policies/acl/gateway", map[string]any{"policy": `path "secret/data/postgresql/*" { capabilities = ["read"] }`})
	// A token is good for one read, so the gateway has to sign in again and again.
	v.write("auth/approle/role/gateway", map[string]any{"token_policies": "gateway", "role_id": "gateway", "token_num_uses": 1})
	secretID := v.write("auth/approle/role/gateway/secret-id", nil)["secret_id"]
	example, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", "gateway", "postgresql.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s := start(t, []string{
		"TF_CLI_CONFIG_FILE=" + testenv.CLIConfig(t), "PGHOST=" + db.Host, fmt.Sprint("PGPORT=", db.Port), "PGSSLMODE=disable",
		"VAULT_ADDR=" + v.Address(), "VAULT_ROLE_ID=gateway", fmt.Sprint("VAULT_SECRET_ID=", secretID),
	}, "--config", writeFile(t, strings.Replace(string(example), "cyrilgdn/", "hashicorp/", 1))) // as the mirror files it

	teams := map[string]string{"shop": "blog", "blog": "shop"}
	tokens := map[string]string{}
	for team := range teams {
		as := s.token(team, "-n", team, "--role", "operator")
		tokens[team] = as
		s.do("POST", team+"/role", `{"name":"`+team+`_app","login":true,"password":"app-password"}`, as).
			want(201, `"search_path":["`+team+`","`+team+`_app"]`, `"connection_limit":10`, "!superuser")
		s.do("POST", team+"/database", `{"name":"`+team+`_db"}`, as).want(201, `"owner":"`+team+`"`)
		s.do("PATCH", team+"/role/"+team+"_app", `{"connection_limit":3}`, as).want(200)
		s.do("PATCH", team+"/database/"+team+"_db", `{"connection_limit":4}`, as).want(200)
		s.do("GET", team+"/schemas?database="+team+"_db", "", as).want(200, `"schemas":["public"]`)
	}
	const everything = `SELECT rolname, rolconnlimit FROM pg_roles WHERE rolname ~ '^(shop|blog)_'
		UNION SELECT datname, datconnlimit FROM pg_database WHERE datname ~ '_db$' ORDER BY 1`
	for team, other := range teams {
		as := tokens[team]
		s.do("GET", team+"/role", "", as).want(200, team+"_app", "!"+other)
		s.do("GET", team+"/database", "", as).want(200, team+"_db", "!"+other)
		s.do("GET", other+"/role", "", as).want(403)
		s.do("DELETE", team+"/database/"+other+"_db", "", as).want(404)
		s.do("POST", team+"/role", `{"name":"`+other+`_app"}`, as).want(409, "already_exists")
		s.do("POST", team+"/database?adopt="+other+"_db", "", as).want(403, "namespace_denied")
		// Even after an admin's mistake, the team's own account cannot drop it.
		s.do("POST", team+"/database?adopt="+other+"_db", "").want(201)
		s.do("DELETE", team+"/database/"+other+"_db", "", as).want(403, "forbidden_upstream")
	}
	holds(t, "PostgreSQL", db.Query(t, everything), "blog_app|3\nblog_db|4\nshop_app|3\nshop_db|4")

	db.Query(t, "ALTER ROLE shop PASSWORD 'rotated-password'")
	db.Query(t, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'shop'")
	v.put("postgresql/shop", map[string]any{"username": "shop", "password": "rotated-password"})
	s.do("PATCH", "shop/role/shop_app", `{"name":"shop_web"}`).want(200, `"id":"shop_web"`)
	s.do("GET", "shop/role", "").want(200, `"id":"shop_web"`, `!"id":"shop_app"`)

	for _, path := range []string{"shop/role/shop_web", "blog/role/blog_app", "shop/database/shop_db", "blog/database/blog_db"} {
		s.do("DELETE", path, "").want(204)
	}
	if left := strings.TrimSpace(db.Query(t, everything)); left != "" {
		t.Errorf("PostgreSQL still has %s", left)
	}
	holds(t, "the log", s.log.String(), "!password-of", "!app-password", "!rotated-password")
}
