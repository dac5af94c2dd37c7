package oidc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/oidc"
)

func read(t *testing.T, content string) (oidc.Config, error) {
	path := filepath.Join(t.TempDir(), "oidc.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return oidc.ReadConfig(path)
}

func TestTheManualsFileIsValid(t *testing.T) {
	_, example, _ := strings.Cut(string(must(os.ReadFile("../../docs/access.md"))), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	c, err := read(t, example)
	if err != nil || len(c.Issuers) != 2 || c.Issuers[1].Rules[0].Claims["ref_protected"] != "true" {
		t.Errorf("%+v, %v", c, err)
	}
}

func TestABadFileIsRefusedWithItsLine(t *testing.T) {
	const good = "issuers:\n  - url: https://ci.example\n    audience: a\n    rules:\n      - {claims: {sub: x}, role: viewer, namespaces: [shop]}\n"
	for _, c := range [][3]string{
		{"audience", "audiance", `oidc.yaml:3: unknown field`},
		{"audience: a", "audience: ''", "oidc.yaml:2: issuers[0]: audience is needed"},
		{"https", "http", "url must start with https://"},
		{"ci.example", "me:pw@ci.example", "url must start with https://"},
		{"viewer", "owner", `oidc.yaml:5: issuers[0].rules[0]: unknown role "owner"`},
		{"role: viewer", "roles: [viewer, owner]", `oidc.yaml:5: issuers[0].rules[0]: unknown role "owner"`},
		{"[shop]", "[]", "namespaces are needed"},
		{"sub: x", "sub: x, ref: ''", `claim "ref"`},
		{good, good + good[len("issuers:\n"):], "oidc.yaml:6: issuers[1]: this url is listed twice"},
		{"sub: x", "sub: x, ref: ~", "has no value"},
		{good, "", "expected one document"},
		{good, "issuers: []", "at least one"},
	} {
		if _, err := read(t, strings.Replace(good, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func TestARuleThatStrangersCouldMatchIsRefused(t *testing.T) {
	const github, gitlab, own = "https://token.actions.githubusercontent.com", "https://gitlab.com", "https://ci.example"
	for _, c := range []struct {
		issuer, claim, glob string
		ok                  bool
	}{
		{github, "repository", "acme/*", true},
		{github, "sub", "repo:acme/*", true},
		{github, "repository_owner_id", "42", true},
		{github, "repository", "acme*", false},
		{github, "repository", "*/infra", false},
		{github, "repository_owner", "acme?", false},
		{github, "sub", "repo:*", false},
		{github, "sub", "*:ref:refs/heads/main", false},
		{github, "sub", "ref:refs/heads/main", false},
		{github, "ref", "refs/heads/main", false},
		{github, "job_workflow_ref", "acme/ci/*", false},
		{github + "/acme", "ref", "refs/heads/main", true},
		{gitlab, "sub", "project_path:acme/*", true},
		{gitlab, "namespace_path", "acme", true},
		{gitlab, "ref_protected", "true", false},
		{"https://accounts.google.com", "email", "*@gmail.com", false},
		{own, "groups", "sre", true},
		{own, "sub", "?*", false},
		{own, "aud", "a", false},
	} {
		rule := oidc.Rule{Claims: map[string]string{c.claim: c.glob}, Role: auth.Viewer, Namespaces: []string{"shop"}}
		if err := (oidc.Config{Issuers: []oidc.Issuer{{URL: c.issuer, Audience: "a", Rules: []oidc.Rule{rule}}}}).Validate(); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
