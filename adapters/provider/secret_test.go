package provider_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func secretWith(values map[string]string) *manifest.Secret {
	s := &manifest.Secret{Metadata: manifest.Metadata{Name: "db", Namespace: "default"}, Data: map[string][]byte{}}
	for key, value := range values {
		s.Data[key] = []byte(value)
	}
	return s
}

func TestASecretKeepsTheValuesThatItsConfigurationDoesNotManage(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		s := serve(t)
		p := s.project(binary, adminToken)
		store := func(values map[string]string) {
			_, err := s.Secrets().Put(t.Context(), secretWith(values), client.WriteOptions{})
			sure(t, err)
		}
		has := func(values map[string]string) {
			t.Helper()
			written, err := s.Secrets().Put(t.Context(), secretWith(values), client.WriteOptions{DryRun: true})
			if sure(t, err); len(written.Difference.Keys) > 0 || written.Difference.Action == workspace.ActionCreate {
				t.Fatalf("it differs from %v: %+v", values, written.Difference)
			}
		}
		configure := func(body string) {
			write(t, p.dir, "generated.tf", "resource \"nigari_secret\" \"db\" {\n name = \"db\"\n"+body+"\n}")
		}

		store(map[string]string{"pw": "the-only-copy", "empty": "", "user": "old"})
		p.configure("import {\n to = nigari_secret.db\n id = \"db\"\n}")
		p.run("plan -generate-config-out=generated.tf", 0)
		p.run("apply", 0, "1 imported, 0 added, 0 changed")
		has(map[string]string{"pw": "the-only-copy", "empty": "", "user": "old"})

		configure(`data = { user = "new", host = "a" }`)
		p.run("apply", 0)
		has(map[string]string{"pw": "the-only-copy", "empty": "", "user": "new", "host": "a"})

		// A key that leaves the configuration goes, even if another has changed it. One that another adds stays.
		store(map[string]string{"pw": "the-only-copy", "user": "new", "host": "theirs", "port": "1"})
		configure("data_wo = { user = \"new\", token = \"t\" }\ndata_wo_version = 1")
		p.run("apply", 0)
		has(map[string]string{"pw": "the-only-copy", "user": "new", "token": "t", "port": "1"})

		configure("data_wo = { user = \"newer\" }\ndata_wo_version = 2")
		p.run("apply", 0)
		has(map[string]string{"pw": "the-only-copy", "user": "newer", "port": "1"})
		p.run("plan -detailed-exitcode", 0)
		p.run("plan -destroy", 0, "does not manage: port, pw")
	})
}

// An earlier release kept only the ETag in the private state, and wrote every key.
func TestTheKeysThatAnEarlierReleaseWroteStayManaged(t *testing.T) {
	t.Parallel()
	s := serve(t)
	p := s.project("tofu", adminToken)
	const config = "resource \"nigari_secret\" \"db\" {\n name = \"db\"\n data_wo = %s\n data_wo_version = %d\n}"
	p.configure(config, `{ a = "1", b = "2" }`, 1)
	p.run("apply", 0)

	state, err := os.ReadFile(filepath.Join(p.dir, "terraform.tfstate"))
	sure(t, err)
	encoded := string(regexp.MustCompile(`"private": ?("[^"]+")`).FindSubmatch(state)[1])
	var data []byte
	var private map[string][]byte
	sure(t, json.Unmarshal([]byte(encoded), &data))
	sure(t, json.Unmarshal(data, &private))
	data, _ = json.Marshal(map[string][]byte{"written": private["written"]})
	older, _ := json.Marshal(data)
	write(t, p.dir, "terraform.tfstate", strings.Replace(string(state), encoded, string(older), 1))

	p.run("plan -detailed-exitcode", 0)
	p.configure(config, `{ a = "1" }`, 2)
	p.run("apply", 0)
	secret, _, err := s.Secrets().Get(t.Context(), key("db"))
	if sure(t, err); len(secret.Data) != 1 {
		t.Errorf("want only the key a, got %v", secret.Data)
	}
}
