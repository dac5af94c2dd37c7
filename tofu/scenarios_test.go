package tofu_test

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/internal/test/testenv"
	"github.com/nigari-dev/nigari/internal/test/testprovider"
	"github.com/nigari-dev/nigari/tofu"
)

func TestPackageAndBinaryAgree(t *testing.T) {
	t.Parallel()
	for _, s := range []scenario{randomScenario(), tlsScenario(), timeScenario(), localScenario(), nullScenario(), postgresScenario(), sampleScenario()} {
		t.Run(s.provider, func(t *testing.T) {
			t.Parallel()
			s.run(t)
		})
	}
}

func randomScenario() scenario {
	return scenario{provider: "random", varying: []string{"id", "result"}, resources: map[string][]step{
		"random_string.a":  {{tofu.Create, `{"length": 8}`}, {tofu.NoOp, `{"length": "8", "special": true}`}, {tofu.Replace, `{"length": 9}`}},
		"random_pet.a":     {{tofu.Create, `{"keepers": {"a": 1}}`}, {tofu.Update, `{"keepers": {"a": 1, "b": null}}`}, {tofu.Replace, `{"keepers": {"a": 2}}`}},
		"random_integer.a": {{tofu.Create, `{"min": 9007199254740993, "max": 9007199254740999}`}, {tofu.NoOp, ""}},
		"random_shuffle.a": {{tofu.Create, `{"input": ["a", "b"]}`}, {tofu.Replace, `{"input": ["a", "b", "c"]}`}},
	}}
}

func tlsScenario() scenario {
	const request = `{"private_key_pem": %q, "dns_names": ["a.test"] %s}`
	key := newKeyPEM()
	return scenario{
		provider: "tls",
		varying: []string{
			"id", "private_key_pem", "private_key_pem_pkcs8", "private_key_openssh", "public_key_pem", "public_key_openssh",
			"public_key_fingerprint_md5", "public_key_fingerprint_sha256",
		},
		resources: map[string][]step{
			"tls_private_key.a": {{tofu.Create, `{"algorithm": "ED25519"}`}, {tofu.NoOp, ""}, {tofu.Replace, `{"algorithm": "ECDSA", "ecdsa_curve": "P256"}`}},
			"tls_cert_request.a": {
				{tofu.Create, fmt.Sprintf(request, key, "")},
				{tofu.Replace, fmt.Sprintf(request, key, `, "subject": {"common_name": "a"}`)},
				{tofu.NoOp, ""},
			},
		},
	}
}

func timeScenario() scenario {
	const offset = `{"base_rfc3339": "2026-01-01T00:00:00Z", "offset_days": %d}`
	return scenario{provider: "time", resources: map[string][]step{
		"time_offset.a": {{tofu.Create, fmt.Sprintf(offset, 1)}, {tofu.Update, fmt.Sprintf(offset, 40)}, {tofu.NoOp, ""}},
		"time_static.a": {{tofu.Create, `{"rfc3339": "2026-01-01T00:00:00Z"}`}, {tofu.NoOp, ""}, {tofu.Replace, `{"rfc3339": "2026-02-01T00:00:00Z"}`}},
	}}
}

func localScenario() scenario {
	return scenario{
		provider: "local",
		config: func(t *testing.T, dir string) (string, func(int)) {
			return "{}", func(step int) {
				if step == 1 {
					check(t, os.Remove(filepath.Join(dir, "lost.txt")))
				}
			}
		},
		resources: map[string][]step{
			"local_file.a":              {{tofu.Create, `{"filename": "a.txt", "content": "één\n"}`}, {tofu.NoOp, ""}, {tofu.Replace, `{"filename": "a.txt", "content": "two"}`}},
			"local_sensitive_file.lost": {{tofu.Create, `{"filename": "lost.txt", "content": "x"}`}, {tofu.Create, ""}},
		},
	}
}

func nullScenario() scenario {
	return scenario{provider: "null", varying: []string{"id"}, resources: map[string][]step{
		"null_resource.a": {{tofu.Create, `{}`}, {tofu.NoOp, ""}, {tofu.Replace, `{"triggers": {"a": "b"}}`}},
	}}
}

func postgresConfig(s testenv.PostgresServer) string {
	return fmt.Sprintf(`{"host": %q, "port": %d, "username": %q, "password": %q, "sslmode": "disable"}`, s.Host, s.Port, s.User, s.Password)
}

func postgresScenario() scenario {
	return scenario{
		provider: "postgresql",
		config: func(t *testing.T, _ string) (string, func(int)) {
			server := testenv.Postgres(t)
			return postgresConfig(server), func(step int) {
				if step == 1 {
					server.Query(t, "ALTER ROLE drifts CONNECTION LIMIT 9; DROP ROLE lost")
				}
			}
		},
		resources: map[string][]step{
			"postgresql_role.a": {
				{tofu.Create, `{"name": "app", "login": true, "password": "one"}`},
				{tofu.Update, `{"name": "app", "login": true, "password": "two", "search_path": ["a", "b"], "roles": ["pg_monitor"]}`},
				{tofu.NoOp, ""},
			},
			"postgresql_role.drifts": {{tofu.Create, `{"name": "drifts", "connection_limit": 3}`}, {tofu.Update, ""}, {tofu.NoOp, ""}},
			"postgresql_role.lost":   {{tofu.Create, `{"name": "lost"}`}, {tofu.Create, ""}},
			"postgresql_database.a":  {{tofu.Create, `{"name": "shop"}`}, {tofu.NoOp, ""}, {tofu.Replace, `{"name": "shop", "encoding": "LATIN1"}`}},
			"postgresql_schema.a": {
				{tofu.Create, `{"name": "s", "policy": [{"role": "pg_monitor", "usage": true}]}`},
				{tofu.NoOp, ""},
				{tofu.Update, `{"name": "s", "policy": [{"role": "pg_monitor", "usage": true}, {"role": "pg_checkpoint", "create": true}]}`},
			},
		},
	}
}

func sampleScenario() scenario {
	const parts = `"settings": {"key": "s"}, "rules": [{"key": "a", "pin": "1"}, {"key": "b", "port": 2}], "members": [{"key": "m"}, {"key": "n", "port": 1}],
		"endpoints": {"x": {"key": "x"}}, "mount": [{"key": "p"}, {"key": "q"}], "label": [{"key": "k"}, {"key": "l"}], "owner": {"team": "t"}`
	named := func(name string, steps ...step) []step {
		for i, s := range steps {
			if s.config != "" {
				steps[i].config = fmt.Sprintf(`{"name": %q, %s}`, name, s.config)
			}
		}
		return steps
	}
	return scenario{
		provider: "sample",
		config: func(t *testing.T, dir string) (string, func(int)) {
			return fmt.Sprintf(`{"directory": %q}`, dir), func(step int) {
				if step == 1 {
					check(t, os.Remove(testprovider.File(dir, "lost")))
				}
			}
		},
		resources: map[string][]step{
			"sample_thing.nested": named("nested", step{tofu.Create, parts}, step{tofu.NoOp, ""},
				step{tofu.Update, `"rules": [{"key": "b"}], "members": [{"key": "n", "port": 1}, {"key": "o"}], "endpoints": {}, "label": {"key": "l"}`},
				step{tofu.NoOp, ""}),
			"sample_thing.settings": named("settings", step{tofu.Create, `"settings": {"key": "s"}`}, step{tofu.Update, `"size": null`}, step{tofu.NoOp, ""}),
			"sample_thing.zone": named("zone", step{tofu.Create, `"rules": [{"key": "a", "zone": "1"}]`}, step{tofu.Update, `"rules": [{"key": "b", "zone": "1"}]`},
				step{tofu.Replace, `"rules": [{"key": "b", "zone": "2"}]`}, step{tofu.Replace, `"rules": [{"key": "b", "zone": "2"}, {"key": "c", "zone": "3"}]`}),
			"sample_thing.values": named("values", step{tofu.Create, `"size": 123456789012345678901234567890.1, "anything": {"a": [1, "b", null]}, "groups": ["b", "a", "b"]`},
				step{tofu.NoOp, ""}, step{tofu.Update, `"size": 0.1, "anything": "text", "tags": {"n": 1.50, "b": true}, "enabled": "true"`}, step{tofu.NoOp, ""}),
			"sample_thing.region": named("region", step{tofu.Create, `"region": "eu"`}, step{tofu.Update, `"region": "eu", "note": "n"`}, step{tofu.Replace, `"region": "us"`}),
			"sample_thing.password": named("password", step{tofu.Create, `"password": "one"`}, step{tofu.NoOp, `"password": "two"`},
				step{tofu.Update, `"password": "two", "note": "rotated"`}, step{tofu.Replace, `"seed": "s", "note": "seeded"`}),
			"sample_thing.seed": named("seed", step{tofu.Create, `"seed": "s"`}, step{tofu.Replace, ""}),
			"sample_thing.half": named("half", step{tofu.Create, `"fault": "half"`}, step{tofu.Replace, `"note": "whole"`}, step{tofu.Update, `"fault": "half"`},
				step{tofu.Update, `"fault": "fail"`}),
			"sample_thing.fails":        named("fails", step{tofu.Create, `"fault": "fail"`}, step{tofu.Create, `"note": "n"`}, step{tofu.Replace, `"region": "eu", "fault": "fail"`}, step{tofu.Create, `"note": "n"`}),
			"sample_thing.inconsistent": named("inconsistent", step{tofu.Create, `"fault": "inconsistent"`}, step{tofu.Replace, `"note": "n"`}),
			"sample_thing.stuck":        named("stuck", step{tofu.Create, `"fault": "stuck"`}, step{tofu.Replace, `"region": "eu"`}),
			"sample_thing.lost":         named("lost", step{tofu.Create, `"note": "n"`}, step{tofu.Create, ""}),
		},
	}
}

// newKeyPEM returns a key whose signatures are deterministic.
func newKeyPEM() string {
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
