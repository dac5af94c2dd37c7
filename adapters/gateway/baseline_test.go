package gateway_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/nigari-dev/nigari/internal/dev/compat"
	"github.com/nigari-dev/nigari/internal/test/testenv"
)

func TestContractKeepsItsBaseline(t *testing.T) {
	compat.Check(t, "gateway-api", compat.OpenAPI(startSample(t, plainSample).contract))
}

// NIGARI_WRITE=stores writes the archives of a new format. The old ones never change.
func TestCommittedStoresOpenWhole(t *testing.T) {
	for name, key := range map[string]string{"plain": "", "encrypted": "base64key://YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE="} {
		t.Run(name, func(t *testing.T) {
			archive, store := filepath.Join("testdata", "stores", "format-1-"+name+".zip"), filepath.Join(t.TempDir(), "store")
			serve := func() *server {
				file := writeFile(t, fmt.Sprintf("provider: {name: random, binary_path: %q}\nresources: {random_pet: {}}", testenv.ProviderPath(t, "random")))
				return start(t, []string{"NIGARI_STORE=" + store, "NIGARI_KEY=" + key}, "--config", file)
			}
			if testenv.Writing("stores") {
				s := serve()
				s.do("POST", "a/pet", `{"prefix": "kept", "keepers": {"a": "b"}}`).want(201)
				s.do("DELETE", s.do("POST", "a/pet", `{"prefix": "gone"}`).want(201).location(), "").want(204)
				if s.finish(); compat.Keep(archive, store) != nil {
					t.Fatal(archive, " was not written")
				}
				return
			}
			if err := compat.Restore(archive, store); err != nil {
				t.Fatal(err)
			}
			s := serve()
			id := regexp.MustCompile(`kept-[a-z-]+`).FindString(s.do("GET", "a/pet", "").want(200, "kept-", "!gone-").body)
			s.do("GET", "a/pet/"+id, "").want(200, `"keepers":{"a":"b"}`)
			s.do("PATCH", "a/pet/"+id+"?dryRun=true", "{}").want(200, `"action":"none"`)
			s.do("DELETE", "a/pet/"+id, "").want(204)
			audit, _, _ := run(t, []string{"NIGARI_KEY=" + key}, "audit", "--store", store)
			holds(t, "the audit log", audit, "gone-")
		})
	}
}
