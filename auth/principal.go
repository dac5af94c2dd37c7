package auth

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"
)

// ErrUnauthenticated means that a token is missing, unknown, expired, revoked or used up: a 401.
// An error that wraps it says which, and is safe to show to the caller.
var ErrUnauthenticated = errors.New("not authenticated")

// AllNamespaces stands for every one among a [Principal]'s namespaces.
const AllNamespaces = "*"

// Principal is an authenticated caller and what it may do. The zero Principal may do nothing.
// Its slices may be shared, so treat them as read-only.
type Principal struct {
	Identity Identity `json:"identity"`
	// Name is the same for every request of one caller, and no other caller's: "token:NAME",
	// "oidc:ISSUER#SUBJECT" or "person:NAME#ID", whose ID outlasts a change of name. Record it as the author of a change.
	Name string `json:"name"`
	// Issuers are the Names of whoever issued its token, of that one's issuer, and so on.
	Issuers []string `json:"issuers,omitempty"`
	// TokenID tells an issued token from earlier ones of the same name. It is no secret.
	TokenID string `json:"tokenId,omitempty"`
	// SessionID names the session of a person who signed in. It is no secret.
	SessionID string `json:"sessionId,omitempty"`
	// Claims are what an OIDC issuer says of the caller, each as a list of texts.
	Claims map[string][]string `json:"claims,omitempty"`
	// Namespaces are names in which * stands for any text.
	Namespaces []string `json:"namespaces"`
	// Permissions are held in all of the Namespaces.
	Permissions []Permission `json:"permissions"`
	// Scoped has, for some of the Namespaces, further permissions that are held only there.
	Scoped   map[string][]Permission `json:"scoped,omitempty"`
	Elevated bool                    `json:"elevated"`
	// ElevatedUntil is when a person's elevation ends. It is enforced when they are authenticated.
	ElevatedUntil time.Time `json:"elevatedUntil,omitzero"`
	// Expires is zero for never. It is enforced when the caller is authenticated.
	Expires time.Time `json:"expires,omitzero"`
}

// Root returns an elevated admin of every namespace that never expires. It stands for whoever
// has the store itself, such as the command line without a server.
func Root(name string) Principal {
	return Principal{Name: name, Namespaces: []string{AllNamespaces}, Permissions: Admin.Permissions(), Elevated: true}
}

// Check returns nil if p may use permission in namespace, and otherwise a [*DeniedError].
// An empty namespace means the whole server, which needs [AllNamespaces].
// The answer never depends on what exists.
func (p Principal) Check(permission Permission, namespace string) error {
	var lacks Lack
	var role Role
	switch {
	case !p.Reaches(namespace):
		lacks = LacksNamespace
	case !p.Where(permission).Reaches(namespace):
		lacks, role = LacksPermission, widestRole(p.Permissions)
	case permission.NeedsElevation() && !p.Elevated:
		lacks = LacksElevation
	default:
		return nil
	}
	return &DeniedError{Who: p.Name, Lacks: lacks, Permission: permission, Namespace: namespace, role: role}
}

// Holds reports whether permission is among p's, in whichever namespace and elevated or not.
func (p Principal) Holds(permission Permission) bool {
	return covered(p.Permissions, permission) || len(p.Where(permission).Namespaces) > 0
}

// Where returns p, bound only to the namespaces in which it holds permission. Use it for what spans
// namespaces: that p holds a permission and reaches a namespace does not mean that it holds it there.
func (p Principal) Where(permission Permission) Principal {
	if !covered(p.Permissions, permission) {
		p.Namespaces = slices.DeleteFunc(slices.Clone(p.Namespaces), func(n string) bool { return !covered(p.Scoped[n], permission) })
	}
	return p
}

// Reaches reports whether p is bound to namespace, or to all that a pattern stands for.
// An empty namespace means all.
func (p Principal) Reaches(namespace string) bool {
	if namespace == "" {
		namespace = AllNamespaces
	}
	return slices.ContainsFunc(p.Namespaces, func(pattern string) bool { return Match(pattern, namespace) })
}

// IdentityIn returns the Identity to give to the [Sharing] of a producer in namespace. A caller
// belongs to each namespace that it reaches; to any other it shows its Identity as it is.
func (p Principal) IdentityIn(namespace string) Identity {
	who := p.Identity
	if len(p.Claims) > 0 {
		text, _ := json.Marshal(p.Claims) // texts always encode
		who.Claims = string(text)
	}
	if who.Kind != Workspace && namespace != "" && p.Reaches(namespace) {
		who.Namespace = namespace
	}
	return who
}

// An Authenticator says who sent a request. Its error is [ErrUnauthenticated] if nobody that it
// knows did; any other is taken for an outage. A server calls it again each second while a request
// lasts, with no body, and ends the request once it is refused. [Grant.Principal] makes a Principal.
type Authenticator interface {
	Authenticate(*http.Request) (Principal, error)
}
