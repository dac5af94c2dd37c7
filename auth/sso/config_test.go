package sso_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/sso"
)

func read(dir, text string) (sso.Config, error) {
	path := filepath.Join(dir, "sso.yaml")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return sso.ReadConfig(path)
}

func TestReadConfigKeepsNumbersAsTheyWereTyped(t *testing.T) {
	want := sso.Config{
		Issuer: "https://id.acme.example", ClientID: "nigari", Contact: "#platform on Slack", RenewEvery: sso.Duration(5 * time.Minute),
		ForgeUsers: map[string]string{"git.acme.example/alice": "0042"},
		Rules: []sso.Rule{
			{Group: "developers", Role: auth.Operator, Namespaces: []string{"dev"}},
			{Group: "release", Claims: map[string]string{"department": "42"}, Roles: []auth.Role{auth.Planner, auth.Approver}, Namespaces: []string{"prod", "team-*"}},
		},
	}
	if diff := cmp.Diff(want, must(sso.ReadConfig("testdata/sso.yaml"))); diff != "" {
		t.Error(diff)
	}
}

func TestReadConfigNamesTheLineOfAMistake(t *testing.T) {
	sample, dir := string(must(os.ReadFile("testdata/sso.yaml"))), t.TempDir()
	for _, tc := range []struct{ old, new, want string }{
		{"https://id", "http://id", ":1: issuer: it must start with https://"},
		{"clientId", "clientID", `:2: unknown field "clientID"`},
		{`"#platform on Slack"`, "#platform", "contact: it is needed"},
		{"5m", "5", ":4: "},
		{"5m", "2h", ":4: renewEvery: it must be from 1s to 1h"},
		{"renewEvery: 5m", "parameters: {state: x}", ":4: parameters: nigari sets state itself"},
		{"group: developers", `group: "*"`, ":6: rules[0]: this rule matches everybody"},
		{"group: developers", "claims: {email_verified: true}", ":6: rules[0]: this rule matches everybody"},
		{"role: operator", "role: owner", `:6: rules[0]: unknown role "owner"`},
		{", namespaces: [dev]", "", ":6: rules[0]: namespaces are needed"},
		{"id.acme.example", "accounts.google.com", ":6: rules[0]: anybody can have a Google account"},
		{"git.acme.example/alice", "alice", "write each user once"},
	} {
		if _, err := read(dir, strings.Replace(sample, tc.old, tc.new, 1)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("with %q: got %v, want %q", tc.new, err, tc.want)
		}
	}
	for group, safe := range map[string]bool{"acme": true, "acme/*": true, "acme*": false, "*/ops": false} {
		_, err := read(dir, "{issuer: 'https://gitlab.com', clientId: a, contact: b, rules: [{group: '"+group+"', role: viewer, namespaces: [a]}]}")
		if (err == nil) != safe {
			t.Errorf("gitlab.com's group %s: %v", group, err)
		}
	}
}

func FuzzEveryRuleThatIsReadNamesSomebodyARoleAndNamespaces(f *testing.F) {
	f.Add(string(must(os.ReadFile("testdata/sso.yaml"))))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		config, err := read(dir, text)
		if err == nil && (config.ClientID == "" || !strings.HasPrefix(strings.ToLower(config.Issuer), "http")) {
			t.Errorf("%+v was accepted", config)
		}
		for _, rule := range config.Rules {
			if strings.Trim(rule.Group, "*") == "" && len(rule.Claims) == 0 || rule.Role == "" && len(rule.Roles) == 0 || len(rule.Namespaces) == 0 {
				t.Errorf("%+v was accepted", rule)
			}
		}
	})
}
