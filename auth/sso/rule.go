package sso

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/internal/claims"
	"github.com/nigari-dev/nigari/internal/person"
)

// Rule gives roles in some namespaces to those who are in its Group and have its Claims. Both are
// globs, as [auth.Match] reads them, and one of the two may be left out.
type Rule struct {
	Group string `json:"group,omitempty"`
	// Claims are top-level ones. A number or a bool is matched as text, and a list by any of its items.
	Claims map[string]string `json:"claims,omitempty"`
	Role   auth.Role         `json:"role,omitempty"`
	Roles  []auth.Role       `json:"roles,omitempty"`
	// Namespaces are names in which * stands for any text.
	Namespaces []string `json:"namespaces"`
}

func (r Rule) grant() auth.Grant {
	return auth.Grant{Role: r.Role, Roles: r.Roles, Namespaces: r.Namespaces}
}

const maxGlob = 1024

func (r Rule) check(issuer string) error {
	if len(r.grant().AllRoles()) == 0 {
		return errors.New("a role is needed")
	}
	if err := r.grant().Validate(); err != nil {
		return err
	}
	if len(r.Namespaces) == 0 {
		return errors.New(`namespaces are needed; ["*"] means all`)
	}
	if len(r.Group) > maxGlob {
		return fmt.Errorf("the group is longer than %d bytes", maxGlob)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Claims)) {
		if glob := r.Claims[name]; glob == "" || len(glob) > maxGlob {
			return fmt.Errorf("claim %.64q: a pattern has 1 to %d bytes", name, maxGlob)
		}
	}
	return r.checkNarrow(issuer)
}

// checkNarrow refuses a rule that strangers could match. Anyone can have an account at a public
// provider, and can choose most of what it says of them.
func (r Rule) checkNarrow(issuer string) error {
	exact := func(glob string) bool { return glob != "" && !strings.ContainsAny(glob, "*?") }
	onePerson := exact(r.Claims["sub"]) || exact(r.Claims["email"])
	switch strings.ToLower(strings.TrimSuffix(issuer, "/")) {
	case "https://accounts.google.com":
		if !onePerson && !exact(r.Claims["hd"]) {
			return errors.New("anybody can have a Google account; name your domain in full, as in claims: {hd: acme.example}")
		}
		return nil
	case "https://gitlab.com":
		if top, _, _ := strings.Cut(r.Group, "/"); !onePerson && !exact(top) {
			return errors.New("anybody can make a group on gitlab.com; name your top-level group in full, as in group: acme/*")
		}
		return nil
	}
	narrows := func(glob string) bool { return strings.Trim(glob, "*?") != "" }
	for name, glob := range r.Claims {
		if narrows(glob) && !slices.Contains([]string{"iss", "aud", "azp", "email_verified"}, name) {
			return nil
		}
	}
	if !narrows(r.Group) {
		return errors.New("this rule matches everybody whom the provider knows; name a group or a claim")
	}
	return nil
}

func (r Rule) matches(held map[string][]string, groupsClaim string) bool {
	inGroup := r.Group == "" || claims.Fit(held, map[string]string{groupsClaim: r.Group}, auth.Match)
	return inGroup && claims.Fit(held, r.Claims, auth.Match)
}

// principal returns a person with the rights that the rules give for their claims. If those give
// none, it returns a refusal and the person's name.
func (c Config) principal(subject string, held map[string][]string) (auth.Principal, error) {
	shown := person.Shown(cmp.Or(first(held["email"]), first(held["preferred_username"]), first(held["name"]), subject))
	who := auth.Principal{
		Identity: auth.Identity{Kind: auth.OIDC, Name: shown, Issuer: c.Issuer, Subject: subject},
		Name:     person.Name(shown, c.Issuer, subject),
	}
	roles := map[string][]auth.Role{}
	for _, rule := range c.Rules {
		if !rule.matches(held, c.GroupsClaim) {
			continue
		}
		for _, namespace := range rule.Namespaces {
			roles[namespace] = append(roles[namespace], rule.grant().AllRoles()...)
		}
	}
	if len(roles) == 0 {
		return who, refuse("no rule of this server gives %s a role; ask %s", shown, c.Contact)
	}
	who.Claims, who.Namespaces = held, slices.Sorted(maps.Keys(roles))
	who.Permissions, who.Scoped = auth.Admin.Permissions(), map[string][]auth.Permission{}
	for namespace, there := range roles {
		permissions := auth.Grant{Roles: there}.Principal(who.Identity).Permissions
		who.Scoped[namespace] = permissions
		who.Permissions = slices.DeleteFunc(who.Permissions, func(p auth.Permission) bool { return !slices.Contains(permissions, p) })
	}
	if len(who.Namespaces) == 1 && !strings.Contains(who.Namespaces[0], "*") {
		who.Identity.Namespace = who.Namespaces[0]
	}
	return who, nil
}

func first(texts []string) string { return cmp.Or(texts...) }
