package config

import (
	"fmt"
	"strings"
)

// authEquivalent says what to write in the place of tofu-api's auth section. The section cannot be
// mapped: the rules that it stands for are in an outside service, and not in the file.
func (f *File) authEquivalent() string {
	setting := func(name string) string {
		if n := f.Auth.Get(name); n != nil {
			return n.Text
		}
		return ""
	}
	permission := "gateway:" + f.Provider.Name + ":"
	lines := []string{"the gateway checks tokens itself, and asks no outside service; remove this section. Its equivalent is:"}
	add := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	grant, namespace := permission+"TYPE:VERB", "NAMESPACE"
	if setting("authorize") == "false" {
		grant, namespace = permission+"*:*", "*"
		add("authorize: false is the permission %s in all namespaces", grant)
	} else {
		add("a rule of the RBAC is the permission %s, with the type's full name; get is read, and create, update and delete keep their names", grant)
	}
	add("for a service account: nigari-gateway token create NAME -n '%s' --permission '%s'", namespace, grant)
	add("for the tokens of the identity provider behind url: serve --oidc FILE, where FILE holds")
	add(`  issuers: [{url: ISSUER, audience: AUDIENCE, rules: [{claims: {sub: SUBJECT}, namespaces: [%q], permissions: [%q]}]}]`, namespace, grant)
	add("sensitive attributes also need %s*:sensitive; api and cache_ttl need no equivalent", permission)
	return strings.Join(lines, "\n")
}
