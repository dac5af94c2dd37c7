package provider_test

import (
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
