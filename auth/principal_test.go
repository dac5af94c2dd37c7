package auth_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/nigari-dev/nigari/auth"
)

func ExamplePrincipal_Check() {
	deploy := auth.Grant{Role: auth.Operator, Namespaces: []string{"shop"}}.Principal(auth.Identity{Kind: auth.Token, Name: "deploy"})
	fmt.Println(deploy.Check(auth.Run, "shop"))
	fmt.Println(deploy.Check(auth.Approve, "shop"))
	fmt.Println(deploy.Check(auth.Destroy, "shop"))
	fmt.Println(deploy.Check(auth.WorkspacesRead, "bank"))
	// Output:
	// <nil>
	// token:deploy lacks the permission runs:approve; an admin can issue a token that may, with `nigari token create NAME --role deployer -n shop`
	// token:deploy is not elevated, which the permission workspaces:destroy needs; an admin can issue a token that may, with `nigari token create NAME --role operator -n shop --elevated`
	// token:deploy lacks the permission workspaces:read in namespace "bank"; an admin can issue a token that may, with `nigari token create NAME --role viewer -n bank`
}

func holder(g auth.Grant) auth.Principal {
	if g.Namespaces == nil {
		g.Namespaces = []string{"team-*"}
	}
	return g.Principal(auth.Identity{Kind: auth.Token, Name: "t"})
}

func only(p ...auth.Permission) auth.Principal { return holder(auth.Grant{Permissions: p}) }

func lack(err error) auth.Lack {
	if denied, ok := errors.AsType[*auth.DeniedError](err); ok {
		return denied.Lacks
	} else if err != nil {
		return auth.Lack(err.Error())
	}
	return ""
}

func TestCheck(t *testing.T) {
	admin := holder(auth.Grant{Role: auth.Admin})
	for name, c := range map[string]struct {
		who        auth.Principal
		permission auth.Permission
		namespace  string
		want       auth.Lack
	}{
		"the zero principal":       {auth.Principal{}, auth.WorkspacesRead, "team-a", auth.LacksNamespace},
		"root":                     {auth.Root("local"), auth.Unlock, "", ""},
		"a namespace pattern":      {admin, auth.Run, "team-a", ""},
		"another tenant":           {admin, auth.Run, "bank", auth.LacksNamespace},
		"the whole server":         {admin, auth.AuditRead, "", auth.LacksNamespace},
		"admin is not elevated":    {admin, auth.StateWrite, "team-a", auth.LacksElevation},
		"elevation gives nothing":  {holder(auth.Grant{Role: auth.Viewer, Elevated: true}), auth.Unlock, "team-a", auth.LacksPermission},
		"outputs are not state":    {only(auth.OutputsRead, auth.OutputsReadSensitive), auth.StateRead, "team-a", auth.LacksPermission},
		"planner, unstored":        {holder(auth.Grant{Role: auth.Planner}), auth.PlanUnstored, "team-a", auth.LacksPermission},
		"narrowed role":            {holder(auth.Grant{Role: auth.Admin, Permissions: []auth.Permission{auth.Plan}}), auth.Run, "team-a", auth.LacksPermission},
		"gateway pattern":          {only("gateway:pg:pg_*:*"), auth.Gateway("pg", "pg_role", auth.Create), "team-a", ""},
		"gateway, other provider":  {only("gateway:pg:*:*"), auth.Gateway("aws", "pg_role", auth.Read), "team-a", auth.LacksPermission},
		"gateway, other type":      {only("gateway:*:pg_role:*"), auth.Gateway("pg", "pg_database", auth.Read), "team-a", auth.LacksPermission},
		"gateway, other verb":      {only("gateway:*:*:read"), auth.Gateway("pg", "pg_role", auth.Delete), "team-a", auth.LacksPermission},
		"any verb is no sensitive": {only("gateway:*:*:*"), auth.Gateway("pg", "pg_role", auth.Sensitive), "team-a", auth.LacksPermission},
		"a colon in a type":        {only("gateway:*:*:read"), auth.Gateway("pg", "x:read", auth.Delete), "team-a", auth.LacksPermission},
		"gateway is not runner":    {only("gateway:*:*:*"), auth.WorkspacesRead, "team-a", auth.LacksPermission},
	} {
		if got := lack(c.who.Check(c.permission, c.namespace)); got != c.want {
			t.Errorf("%s: lacks %q, want %q", name, got, c.want)
		}
	}
}

func TestSeveralRolesHoldWhatAnyDoes(t *testing.T) {
	deployer := holder(auth.Grant{Role: auth.Deployer})
	for _, g := range []auth.Grant{
		{Roles: []auth.Role{auth.Operator, auth.Approver}},
		{Role: auth.Approver, Roles: []auth.Role{auth.Operator, auth.Viewer}},
	} {
		if diff := cmp.Diff(deployer, holder(g)); diff != "" {
			t.Errorf("%+v (-deployer +got):\n%s", g, diff)
		}
	}
	if deployer.Holds(auth.TokensWrite) || deployer.Holds(auth.NamespacesWrite) {
		t.Error("a deployer can issue tokens, or loosen its namespace's rules")
	}
}

func TestAHintKeepsTheCallersRole(t *testing.T) {
	for _, c := range []struct {
		who     auth.Principal
		missing auth.Permission
		want    string
	}{
		{holder(auth.Grant{Role: auth.Approver}), auth.Run, "deployer"},
		{holder(auth.Grant{Role: auth.Operator}), auth.Approve, "deployer"},
		{holder(auth.Grant{Role: auth.Viewer}), auth.Approve, "approver"},
		{holder(auth.Grant{Role: auth.Planner}), auth.Run, "operator"},
		{holder(auth.Grant{Role: auth.Planner}), auth.Approve, "planner --role approver"},
		{holder(auth.Grant{Role: auth.Deployer}), auth.AuditRead, "admin"},
		{only(auth.OutputsRead), auth.Plan, "planner"},
	} {
		err := c.who.Check(c.missing, "team-a")
		if want := "NAME --role " + c.want + " -n team-a`"; err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAHintIsSafeToPaste(t *testing.T) {
	denied, _ := errors.AsType[*auth.DeniedError](only(auth.Plan).Check(auth.Plan, "a; echo b"))
	if strings.Contains(denied.Hint(), "echo") {
		t.Error(denied.Hint())
	}
}

func TestDelegateRefusesMoreThanTheIssuerHolds(t *testing.T) {
	issuer := only(auth.TokensWrite, auth.Plan, "gateway:pg:*:*")
	issuer.Expires = time.Unix(2000, 0)
	plan := []auth.Permission{auth.Plan}
	for name, c := range map[string]struct {
		grant   auth.Grant
		expires time.Time
		want    auth.Lack
	}{
		"as much":          {auth.Grant{Permissions: issuer.Permissions}, issuer.Expires, ""},
		"narrower":         {auth.Grant{Permissions: []auth.Permission{"gateway:pg:pg_*:read"}, Namespaces: []string{"team-a*"}}, time.Unix(1, 0), ""},
		"a role":           {auth.Grant{Role: auth.Viewer}, issuer.Expires, auth.LacksPermission},
		"one of two roles": {auth.Grant{Roles: []auth.Role{auth.Viewer, auth.Planner}}, issuer.Expires, auth.LacksPermission},
		"a wider provider": {auth.Grant{Permissions: []auth.Permission{"gateway:p*:*:read"}}, issuer.Expires, auth.LacksPermission},
		"more namespaces":  {auth.Grant{Permissions: plan, Namespaces: []string{"team-a", "team*"}}, issuer.Expires, auth.LacksNamespace},
		"elevated":         {auth.Grant{Permissions: plan, Elevated: true}, issuer.Expires, auth.LacksElevation},
		"longer":           {auth.Grant{Permissions: plan}, time.Unix(2001, 0), auth.LacksLifetime},
		"for ever":         {auth.Grant{Permissions: plan}, time.Time{}, auth.LacksLifetime},
	} {
		if _, err := issuer.Delegate("child", c.grant, c.expires); lack(err) != c.want {
			t.Errorf("%s: %v, want %q", name, err, c.want)
		}
	}
	if _, err := only(auth.Plan).Delegate("child", auth.Grant{Permissions: plan}, time.Time{}); lack(err) != auth.LacksPermission {
		t.Errorf("without tokens:write: %v", err)
	}
}

func TestWhateverATokenMayDoItsIssuerMay(t *testing.T) {
	pattern := rapid.SampledFrom([]string{"*", "*", "a*", "*b", "a*b", "*a*", "a", "ab"})
	verbs := []auth.Verb{auth.Read, auth.Sensitive, auth.AnyVerb}
	grant := rapid.Custom(func(t *rapid.T) auth.Grant {
		return auth.Grant{
			Permissions: []auth.Permission{auth.TokensWrite, auth.Exec, auth.Gateway("p", pattern.Draw(t, "type"), rapid.SampledFrom(verbs).Draw(t, "verb"))},
			Namespaces:  []string{pattern.Draw(t, "namespace")},
			Elevated:    rapid.Bool().Draw(t, "elevated"),
		}
	})
	names := []string{"a", "b", "ab", "ba", "acb", "c"}
	rapid.Check(t, func(t *rapid.T) {
		issuer := holder(grant.Draw(t, "issuer"))
		// Most pairs are refused, so each round tries several.
		for _, g := range rapid.SliceOfN(grant, 10, 10).Draw(t, "children") {
			child, err := issuer.Delegate("child", g, time.Time{})
			if err != nil {
				continue
			}
			for _, namespace := range names {
				for _, name := range names {
					for _, p := range []auth.Permission{auth.Exec, auth.Gateway("p", name, auth.Read), auth.Gateway("p", name, auth.Delete), auth.Gateway("p", name, auth.Sensitive)} {
						if child.Check(p, namespace) == nil && issuer.Check(p, namespace) != nil {
							t.Fatalf("only the child may %s in %s", p, namespace)
						}
					}
				}
			}
		}
	})
}

func TestATokenNamesAllThatItCameFrom(t *testing.T) {
	alice, _ := auth.Root("root").Delegate("alice", auth.Grant{Role: auth.Admin}, time.Time{})
	bot, _ := alice.Delegate("bot", auth.Grant{Role: auth.Approver}, time.Time{})
	if want := []string{"token:alice", "root"}; !slices.Equal(bot.Issuers, want) {
		t.Errorf("its issuers are %q, not %q", bot.Issuers, want)
	}
}

func TestATokenIsAReaderInEachOfItsNamespaces(t *testing.T) {
	for _, c := range []struct {
		bound  []string
		reader auth.Reader
		want   auth.Decision
	}{
		{[]string{"infra", "shop"}, auth.Reader{Token: "t"}, auth.Shared},
		{[]string{"shop"}, auth.Reader{Token: "t"}, auth.NotShared},
		{[]string{"shop"}, auth.Reader{Token: "t", Namespace: "shop"}, auth.Withheld},
	} {
		who := holder(auth.Grant{Role: auth.Viewer, Namespaces: c.bound}).IdentityIn("infra")
		if got := (auth.Sharing{Namespace: "infra", Readers: []auth.Reader{c.reader}}).Decide(who, "key", true); got != c.want {
			t.Errorf("%v as %+v: %v, want %v", c.bound, c.reader, got, c.want)
		}
	}
}

func TestBadGrantsAreRefused(t *testing.T) {
	for want, g := range map[string]auth.Grant{
		"a role or a list":                    {},
		`unknown role "owner"`:                {Role: "owner"},
		`unknown role "boss"`:                 {Role: auth.Viewer, Roles: []auth.Role{auth.Planner, "boss"}},
		"more than 256 roles":                 {Roles: slices.Repeat([]auth.Role{auth.Viewer}, 257)},
		"approver with planner does not hold": {Roles: []auth.Role{auth.Planner, auth.Approver}, Permissions: []auth.Permission{auth.Run}},
		`did you mean "outputs:read"?`:        {Permissions: []auth.Permission{"output:read"}},
		"gateway:PROVIDER:TYPE:VERB":          {Permissions: []auth.Permission{"gateway:*:*:write"}},
		`"gateway:?:*:read" is not`:           {Permissions: []auth.Permission{"gateway:?:*:read"}},
		"viewer does not hold runs:apply":     {Role: auth.Viewer, Permissions: []auth.Permission{auth.Run}},
		`namespace "team-?"`:                  {Role: auth.Viewer, Namespaces: []string{"team-?"}},
		`namespace ""`:                        {Role: auth.Viewer, Namespaces: []string{""}},
		"more than 256":                       {Role: auth.Viewer, Namespaces: make([]string, 257)},
	} {
		if err := g.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheManualListsEachPermission(t *testing.T) {
	manual, err := os.ReadFile("../docs/access.md")
	if err != nil {
		t.Fatal(err)
	}
	got, want := map[auth.Permission]string{}, map[auth.Permission]string{}
	for line := range strings.Lines(string(manual)) {
		if cells := strings.Split(line, "|"); len(cells) == 6 && strings.HasPrefix(cells[1], " `") {
			got[auth.Permission(strings.Trim(cells[1], " `"))] = strings.TrimSpace(cells[3]) + "; " + strings.TrimSpace(cells[4])
		}
	}
	for _, p := range auth.Admin.Permissions() {
		var roles []string
		for _, role := range auth.Roles() {
			if role != auth.Admin && slices.Contains(role.Permissions(), p) {
				roles = append(roles, string(role))
			}
		}
		if want[p] = strings.Join(roles, ", ") + "; "; p.NeedsElevation() {
			want[p] += "yes"
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("docs/access.md (-code +manual):\n%s", diff)
	}
}

func FuzzAValidPermissionIsAnAdmins(f *testing.F) {
	for _, seed := range []string{"state:read", "gateway:pg:pg_*:*", "gateway:::", "gateway:a:b:read:x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p := auth.Permission(text); p.Validate() == nil && !auth.Root("root").Holds(p) {
			t.Errorf("nobody can hold %q", p)
		}
	})
}
