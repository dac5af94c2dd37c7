package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
)

// tokensNamed returns the tokens whose names start with prefix, by their status.
func (s *server) tokensNamed(prefix string) map[access.Status][]access.Token {
	all, err := s.Tokens(s.t.Context())
	sure(s.t, err)
	tokens := map[access.Status][]access.Token{}
	for _, token := range all {
		if strings.HasPrefix(token.Name, prefix) {
			tokens[token.Status] = append(tokens[token.Status], token)
		}
	}
	return tokens
}

func TestATokenWithANamePrefixIsRotatedWithNoGap(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		s := serve(t)
		p := s.project(binary, adminToken)
		configure := func(body string) {
			p.configure("resource \"nigari_token\" \"it\" {\n%s\n lifecycle { create_before_destroy = true }\n}", strings.ReplaceAll(body, ";", "\n"))
		}
		has := func(prefix string, active, revoked int) {
			t.Helper()
			if got := s.tokensNamed(prefix); len(got[access.Active]) != active || len(got[access.Revoked]) != revoked {
				t.Fatalf("want %d active and %d revoked, got %v", active, revoked, got)
			}
		}
		for body, says := range map[string]string{`role = "viewer"`: "exactly one", `name = "a";name_prefix = "a"`: "exactly one", `name_prefix = "CI"`: "name_prefix must be"} {
			configure(body)
			p.run("validate", 1, says)
		}
		configure(`name = "ci-first";role = "viewer"`)
		p.run("apply", 0)
		configure(`name_prefix = "ci-";role = "viewer"`)
		p.run("apply", 0, "0 added, 1 changed, 0 destroyed")
		p.run("apply -replace nigari_token.it", 0, "1 added, 0 changed, 1 destroyed")
		has("ci-", 1, 1)
		configure(`name_prefix = "ci-";role = "planner"`)
		p.run("apply", 0, "1 added, 0 changed, 1 destroyed")
		p.run("plan -detailed-exitcode", 0)
		has("ci-", 1, 2)
		configure(`name_prefix = "cd-";role = "planner"`)
		p.run("apply", 0)
		has("ci-", 0, 3)
		has("cd-", 1, 0)
	})
}

func TestAnEphemeralTokenWorksForOneCommandAndIsNotStored(t *testing.T) {
	forEachBinary(t, func(t *testing.T, binary string) {
		s := serve(t)
		p := s.project(binary, adminToken)
		const uses = `
ephemeral "nigari_token" "it" { permissions = ["workspaces:read"] }
provider "nigari" {
  alias = "brief"
  token = ephemeral.nigari_token.it.secret
}
data "nigari_workspaces" "all" { provider = nigari.brief }`
		p.configure("%s", uses)
		p.run("apply", 0)
		if got := s.tokensNamed("ephemeral-"); len(got) != 1 || len(got[access.Revoked]) == 0 || got[access.Revoked][0].Expires.Sub(got[access.Revoked][0].Created) != time.Hour {
			t.Errorf("want only revoked tokens of an hour, got %v", got)
		}

		// An issuer such as a CI job ends within the hour.
		_, job, err := s.IssueToken(t.Context(), access.Request{Name: "job", Grant: auth.Grant{Role: auth.Admin, Namespaces: []string{"default"}}, Lifetime: 30 * time.Minute})
		sure(t, err)
		p.env = append(p.env, "NIGARI_TOKEN="+job)
		p.run("apply", 0)
		state, err := os.ReadFile(filepath.Join(p.dir, "terraform.tfstate"))
		if sure(t, err); strings.Contains(string(state), "nigari_t_") || len(s.tokensNamed("ephemeral-")[access.Active]) > 0 {
			t.Errorf("a token is left, or is in the state:\n%s", state)
		}

		p.configure("%sephemeral \"nigari_token\" \"it\" { permissions = [\"tokens:write\"] }\n%s", s.narrowed("ephemeral.nigari_token"),
			"resource \"terraform_data\" \"it\" { depends_on = [ephemeral.nigari_token.it] }")
		p.run("apply", 0)
	})
}
