package auth_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/auth"
)

func Example() {
	sharing := auth.Sharing{Namespace: "infra"}
	if err := json.Unmarshal([]byte(`["*", "shop//web-*"]`), &sharing.Readers); err != nil {
		panic(err)
	}
	web := auth.Identity{Kind: auth.Workspace, Namespace: "shop", Name: "web-eu"}
	billing := auth.Identity{Kind: auth.Workspace, Namespace: "shop", Name: "billing"}

	fmt.Println(sharing.Decide(web, "subnet_id", false))
	fmt.Println(sharing.Decide(web, "password", true))
	fmt.Println(sharing.Decide(billing, "subnet_id", false))
	// Output:
	// shared
	// withheld
	// not shared
}

func workspace(namespace, name string) auth.Identity {
	return auth.Identity{Kind: auth.Workspace, Namespace: namespace, Name: name}
}

func TestDecide(t *testing.T) {
	var (
		neighbour = workspace("infra", "app")
		stranger  = workspace("shop", "app")
		token     = auth.Identity{Kind: auth.Token, Namespace: "infra", Name: "app"}
		job       = auth.Identity{Kind: auth.OIDC, Issuer: "https://ci.example", Subject: "repo:acme/web:ref:refs/heads/main"}
		newerJob  = auth.Principal{
			Identity: auth.Identity{Kind: auth.OIDC, Issuer: "https://ci.example", Subject: "repo:acme@1/web@2:ref:refs/heads/main"},
			Claims:   map[string][]string{"repository_id": {"2"}, "teams": {"a", "b"}},
		}.IdentityIn("infra")
		all   = [2]auth.Decision{auth.Shared, auth.Shared}
		plain = [2]auth.Decision{auth.Shared, auth.Withheld}
		none  = [2]auth.Decision{}
	)
	for _, tc := range []struct {
		name, readers string
		policy        auth.SensitivePolicy
		who           auth.Identity
		want          [2]auth.Decision // for "id", and for the sensitive "password"
	}{
		{"default, same namespace", `null`, "", neighbour, all},
		{"default, other namespace", `null`, "share", stranger, none},
		{"default, token", `null`, "", token, none},
		{"empty is nobody", `[]`, "", neighbour, none},
		{"setting replaces the default", `["shop//*"]`, "", neighbour, none},
		{"a bare star stays at home", `["*"]`, "", stranger, none},
		{"sensitive stays at home", `["*//*"]`, "", stranger, plain},
		{"share", `["*//*"]`, "share", stranger, all},
		{"withhold", `null`, "withhold", neighbour, plain},
		{"an unknown policy withholds", `null`, "Share", neighbour, plain},
		{"a string names no token", `["*//*"]`, "", token, none},
		{"a string names no subject", `["*//*"]`, "", job, none},
		{"a prefix is not a match", `["ap"]`, "", neighbour, none},
		{"token", `[{"token": "a?p"}]`, "", token, all},
		{"a token pattern names no Workspace", `[{"token": "*"}]`, "", neighbour, none},
		{"token elsewhere", `[{"token": "*", "namespace": "shop"}]`, "", token, none},
		{"subject", `[{"issuer": "https://ci.example", "subject": "repo:acme/*"}]`, "", job, plain},
		{"claims", `[{"issuer": "https://ci.example", "claims": {"repository_id": "2", "teams": "b"}}]`, "", newerJob, plain},
		{"all claims must match", `[{"issuer": "https://ci.example", "claims": {"repository_id": "2", "ref": "*"}}]`, "", newerJob, none},
		{"and the subject too", `[{"issuer": "https://ci.example", "subject": "repo:acme/*", "claims": {"repository_id": "2"}}]`, "", newerJob, none},
		{"claims of another issuer", `[{"issuer": "https://other.example", "claims": {"repository_id": "2"}}]`, "", newerJob, none},
		{"no claims", `[{"issuer": "https://ci.example", "claims": {"repository_id": "*"}}]`, "", job, none},
		{"other issuer", `[{"issuer": "https://ci.example/x", "subject": "*"}]`, "", job, none},
		{"an issuer is no glob", `[{"issuer": "*", "subject": "*"}]`, "", job, none},
		{"outputs narrow", `[{"workspace": "app", "outputs": ["i*"]}]`, "", neighbour, [2]auth.Decision{auth.Shared, auth.NotShared}},
		{"readers add up", `[{"workspace": "app", "outputs": ["id"]}, {"workspace": "*", "outputs": ["password"]}]`, "", neighbour, all},
		{"nobody in particular", `["*//*", {}, {"token": "*", "namespace": "*"}]`, "share", auth.Identity{}, none},
		{"a Workspace with no name", `["*//*", {}]`, "share", workspace("infra", ""), none},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := auth.Sharing{Namespace: "infra", Sensitive: tc.policy}
			if err := json.Unmarshal([]byte(tc.readers), &s.Readers); err != nil {
				t.Fatal(err)
			}
			if got := [2]auth.Decision{s.Decide(tc.who, "id", false), s.Decide(tc.who, "password", true)}; got != tc.want {
				t.Errorf("Decide = %v, want %v", got, tc.want)
			}
			if got := s.Admits(tc.who); got != (tc.want != none) {
				t.Errorf("Admits = %v", got)
			}
		})
	}
}

func TestGlobsAgreeWithRegularExpressions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		glob := rapid.StringMatching(`[a/é*?]{1,5}`).Draw(t, "glob")
		pattern := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(glob) + "$")
		s := auth.Sharing{Readers: []auth.Reader{{Issuer: "i", Subject: glob}}}
		for _, subject := range rapid.SliceOfN(rapid.StringMatching(`[a/é]{1,6}`), 20, 20).Draw(t, "subjects") {
			if got := s.Admits(auth.Identity{Kind: auth.OIDC, Issuer: "i", Subject: subject}); got != pattern.MatchString(subject) {
				t.Fatalf("%q matches %q: %v", glob, subject, got)
			}
		}
	})
}

func TestBadReadersAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`"shop/web"`:                           "NAMESPACE//NAME",
		`"//web"`:                              "NAMESPACE//NAME",
		`"shop//"`:                             "NAMESPACE//NAME",
		`"Web"`:                                "matches no name",
		`"web-[12]"`:                           "matches no name",
		`{"namespace": "shop"}`:                "exactly one",
		`{"workspace": "a", "token": "b"}`:     "exactly one",
		`{"workspace": "a", "output": ["x"]}`:  "unknown field",
		`{"workspace": "a", "outputs": []}`:    "cannot be empty",
		`{"token": "a", "claims": {"b": "c"}}`: "exactly one",
		`{"issuer": "https://c.example", "claims": {}}`:        "issuer and claims",
		`{"issuer": "https://c.example", "claims": {"a": ""}}`: "needs a pattern",
		`{"subject": "x"}`: "both issuer and subject",
		`{"issuer": "https://*.example", "subject": "x"}`:                   "no wildcard",
		`{"issuer": "ci.example", "subject": "x"}`:                          "must be a URL",
		`{"issuer": "https://c.example", "subject": "x", "namespace": "a"}`: "no namespace",
		`"` + strings.Repeat("a", 1025) + `"`:                               "longer than",
	} {
		var r auth.Reader
		err := json.Unmarshal([]byte(text), &r)
		if err == nil {
			err = r.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzReaderSurvivesJSON(f *testing.F) {
	for _, seed := range []string{`"*"`, `"a//b"`, `{"workspace":"a//b"}`, `{"workspace":"a","outputs":[]}`, `{"token":"t","namespace":"n"}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second auth.Reader
		if json.Unmarshal(data, &first) != nil {
			return
		}
		written, err := json.Marshal(first)
		if err == nil {
			err = json.Unmarshal(written, &second)
		}
		if diff := cmp.Diff(first, second); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", written, err, diff)
		}
	})
}
