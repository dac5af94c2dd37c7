package auth

import (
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
	// Name is the same for every request of one caller, and no other caller's: "token:NAME" or
	// "oidc:ISSUER#SUBJECT". Record it as the author of a change.
	Name string `json:"name"`
	// Issuers are the Names of whoever issued its token, of that one's issuer, and so on.
	Issuers []string `json:"issuers,omitempty"`
	// TokenID tells an issued token from earlier ones of the same name. It is no secret.
	TokenID string `json:"tokenId,omitempty"`
	// Namespaces are names in which * stands for any text.
	Namespaces  []string     `json:"namespaces"`
	Permissions []Permission `json:"permissions"`
	Elevated    bool         `json:"elevated"`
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
	case !p.Holds(permission):
		lacks, role = LacksPermission, widestRole(p.Permissions)
	case permission.NeedsElevation() && !p.Elevated:
		lacks = LacksElevation
	default:
		return nil
	}
	return &DeniedError{Who: p.Name, Lacks: lacks, Permission: permission, Namespace: namespace, role: role}
}

// Holds reports whether permission is among p's, in whichever namespace and elevated or not.
func (p Principal) Holds(permission Permission) bool { return covered(p.Permissions, permission) }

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
