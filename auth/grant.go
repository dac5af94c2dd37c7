package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const maxGrantItems = 256

// Grant is what a token or an OIDC rule gives.
type Grant struct {
	// Role may be empty if there are Roles or Permissions.
	Role Role `json:"role,omitempty"`
	// Roles name several at once. The grant holds all that any of them, or Role, holds.
	Roles []Role `json:"roles,omitempty"`
	// Permissions, if any, are all that is granted. With roles, each must be one that they hold.
	Permissions []Permission `json:"permissions,omitempty"`
	// Namespaces are names in which * stands for any text.
	Namespaces []string `json:"namespaces,omitempty"`
	Elevated   bool     `json:"elevated,omitempty"`
}

// AllRoles returns Role and Roles together, sorted.
func (g Grant) AllRoles() []Role {
	if g.Role == "" {
		return sorted(g.Roles)
	}
	return sorted(append([]Role{g.Role}, g.Roles...))
}

// Validate reports an unknown role or permission, a permission outside the roles, a malformed
// namespace, or a list of more than 256.
func (g Grant) Validate() error {
	roles := g.AllRoles()
	switch {
	case len(roles) == 0 && len(g.Permissions) == 0:
		return errors.New("a role or a list of permissions is needed")
	case len(g.Permissions) > maxGrantItems || len(g.Namespaces) > maxGrantItems:
		return fmt.Errorf("more than %d permissions or namespaces; use patterns", maxGrantItems)
	case len(g.Roles) > maxGrantItems:
		return fmt.Errorf("more than %d roles; name each once", maxGrantItems)
	}
	for _, role := range roles {
		if err := role.Validate(); err != nil {
			return err
		}
	}
	held := permissionsOf(roles...)
	for _, p := range g.Permissions {
		if err := p.Validate(); err != nil {
			return err
		}
		if len(roles) > 0 && !covered(held, p) {
			return fmt.Errorf("permissions narrow a role, and %s does not hold %s; %s does", strings.Join(texts(roles), " with "), p, leastRole(p))
		}
	}
	for _, namespace := range g.Namespaces {
		if !validPattern(namespace) {
			return fmt.Errorf("namespace %.140q: use 1 to 128 of a-z 0-9 - _ . and * for any text", namespace)
		}
	}
	return nil
}

// Principal returns who, holding the grant, for ever. If the grant names one namespace, and
// no pattern, that becomes the Identity's.
func (g Grant) Principal(who Identity) Principal {
	p := Principal{Identity: who, Namespaces: sorted(g.Namespaces), Permissions: sorted(g.Permissions), Elevated: g.Elevated}
	if len(p.Permissions) == 0 {
		p.Permissions = permissionsOf(g.AllRoles()...)
	}
	if who.Kind != Workspace && len(p.Namespaces) == 1 && !isPattern(p.Namespaces[0]) {
		p.Identity.Namespace = p.Namespaces[0]
	}
	switch who.Kind {
	case OIDC:
		p.Name = "oidc:" + who.Issuer + "#" + who.Subject
	case Workspace:
		p.Name = "workspace:" + who.Namespace + "/" + who.Name
	case User:
		p.Name = "user:" + who.Name
	default:
		p.Name = "token:" + who.Name
	}
	return p
}

// Delegate returns the holder of a token that p issues under name. A grant with no namespaces
// gets those in which p may issue tokens. A zero expires means never.
//
// It returns a [*DeniedError] unless p holds [TokensWrite], and all that the token would: its
// permissions, namespaces, elevation and lifetime. Any other error is the grant's.
func (p Principal) Delegate(name string, g Grant, expires time.Time) (Principal, error) {
	admin := p.Where(TokensWrite)
	if len(admin.Namespaces) == 0 {
		return Principal{}, &DeniedError{Who: p.Name, Lacks: LacksPermission, Permission: TokensWrite}
	}
	if err := g.Validate(); err != nil {
		return Principal{}, err
	}
	if len(g.Namespaces) == 0 {
		g.Namespaces = admin.Namespaces
	}
	child := g.Principal(Identity{Kind: Token, Name: name})
	child.Issuers = append([]string{p.Name}, p.Issuers...)
	child.Expires = expires

	lacksSomewhere := func(h Permission) bool {
		return slices.ContainsFunc(child.Namespaces, func(n string) bool { return !p.Where(h).Reaches(n) })
	}
	denied := &DeniedError{Who: p.Name, Permission: TokensWrite, Issuing: true}
	if i := slices.IndexFunc(child.Namespaces, func(n string) bool { return !admin.Reaches(n) }); i >= 0 {
		denied.Lacks, denied.Namespace = LacksNamespace, child.Namespaces[i]
	} else if i := slices.IndexFunc(child.Permissions, lacksSomewhere); i >= 0 {
		denied.Lacks, denied.Permission = LacksPermission, child.Permissions[i]
	} else if child.Elevated && !p.Elevated {
		denied.Lacks = LacksElevation
	} else if !p.Expires.IsZero() && (expires.IsZero() || expires.After(p.Expires)) {
		denied.Lacks, denied.Expires = LacksLifetime, p.Expires
	} else {
		return child, nil
	}
	return Principal{}, denied
}

func isPattern(s string) bool { return strings.Contains(s, "*") }

func sorted[T ~string](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
