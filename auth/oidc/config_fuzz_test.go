package oidc_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nigari-dev/nigari/auth/oidc"
)

func FuzzEveryRuleThatIsReadNamesClaimsAndNamespaces(f *testing.F) {
	f.Add("issuers:\n- {url: 'https://gitlab.com', audience: a, rules: [{claims: {project_path: acme/*}, role: viewer, namespaces: [a]}]}")
	path := filepath.Join(f.TempDir(), "oidc.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		config, _ := oidc.ReadConfig(path)
		for _, issuer := range config.Issuers {
			for _, rule := range issuer.Rules {
				if config.Validate() == nil && (issuer.Audience == "" || len(rule.Claims) == 0 || len(rule.Namespaces) == 0) {
					t.Errorf("%+v was accepted", issuer)
				}
			}
		}
	})
}
