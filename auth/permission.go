package auth

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/nearest"
)

// Permission is the right to do one thing: one of the constants, or what [Gateway] returns.
// None implies another.
type Permission string

// The runner's permissions.
const (
	WorkspacesRead     Permission = "workspaces:read" // manifests, status, runs and plans
	WorkspacesWrite    Permission = "workspaces:write"
	WorkspacesDelete   Permission = "workspaces:delete"
	ProvidersRead      Permission = "providers:read"
	ProvidersWrite     Permission = "providers:write"
	ProvidersDelete    Permission = "providers:delete"
	SecretsRead        Permission = "secrets:read" // names and keys, never values
	SecretsWrite       Permission = "secrets:write"
	SecretsDelete      Permission = "secrets:delete"
	RemoteStatesRead   Permission = "remotestates:read"
	RemoteStatesWrite  Permission = "remotestates:write"
	RemoteStatesDelete Permission = "remotestates:delete"
	NamespacesRead     Permission = "namespaces:read"
	NamespacesWrite    Permission = "namespaces:write"
	NamespacesDelete   Permission = "namespaces:delete"

	Plan         Permission = "runs:plan"          // of stored manifests
	PlanUnstored Permission = "runs:plan-unstored" // runs the caller's code with the namespace's secrets
	Run          Permission = "runs:apply"
	Approve      Permission = "runs:approve" // or reject
	Cancel       Permission = "runs:cancel"
	Suspend      Permission = "workspaces:suspend" // or resume
	Destroy      Permission = "workspaces:destroy" // needs elevation
	Exec         Permission = "workspaces:exec"    // needs elevation

	OutputsRead          Permission = "outputs:read"
	OutputsReadSensitive Permission = "outputs:read-sensitive"
	LogsRead             Permission = "logs:read"
	StateRead            Permission = "state:read"
	StateWrite           Permission = "state:write"  // needs elevation
	Unlock               Permission = "state:unlock" // needs elevation

	TokensRead  Permission = "tokens:read"
	TokensWrite Permission = "tokens:write" // issue and revoke
	AuditRead   Permission = "audit:read"
	MetricsRead Permission = "metrics:read"
)

// Permissions returns the runner's permissions, sorted.
func Permissions() []Permission {
	return slices.DeleteFunc(Admin.Permissions(), func(p Permission) bool { return strings.HasPrefix(string(p), gatewayPrefix) })
}

// NeedsElevation reports whether only an elevated [Principal] may use p.
func (p Permission) NeedsElevation() bool {
	return p == Destroy || p == Exec || p == StateWrite || p == Unlock
}

// Verb is what a caller of the gateway does to a type.
type Verb string

// The values of [Verb].
const (
	List      Verb = "list"
	Read      Verb = "read" // an object or a data source
	Create    Verb = "create"
	Update    Verb = "update"
	Delete    Verb = "delete"
	Forget    Verb = "forget"    // drop a record, and leave the object
	Untaint   Verb = "untaint"   // accept an object whose creation failed part of the way
	Sensitive Verb = "sensitive" // see sensitive attributes in any answer
	AnyVerb   Verb = "*"         // each of the others but Sensitive
)

const (
	gatewayPrefix = "gateway:"
	maxPermission = 256
)

// Gateway returns the permission "gateway:PROVIDER:TYPE:VERB", where the type is the provider's
// full name for it, such as "postgresql_role". In a permission that is held, * in the provider
// or the type stands for any text.
func Gateway(provider, typeName string, verb Verb) Permission {
	return Permission(gatewayPrefix + provider + ":" + typeName + ":" + string(verb))
}

func (p Permission) gateway() (provider, typeName string, verb Verb, ok bool) {
	rest, ok := strings.CutPrefix(string(p), gatewayPrefix)
	provider, rest, _ = strings.Cut(rest, ":")
	typeName, last, _ := strings.Cut(rest, ":")
	switch verb = Verb(last); verb {
	case List, Read, Create, Update, Delete, Forget, Untaint, Sensitive, AnyVerb:
		return provider, typeName, verb, ok
	}
	return "", "", "", false
}

// Validate reports a permission that does not exist, with the nearest that does.
func (p Permission) Validate() error {
	if len(p) > maxPermission {
		return fmt.Errorf("permission %.40q... is longer than %d bytes", p, maxPermission)
	}
	if strings.HasPrefix(string(p), gatewayPrefix) {
		if provider, typeName, _, ok := p.gateway(); !ok || !validPattern(strings.ToLower(provider)) || !validPattern(strings.ToLower(typeName)) {
			return fmt.Errorf("permission %q is not gateway:PROVIDER:TYPE:VERB, with the verb list, read, create, update, delete, forget, untaint, sensitive or *", p)
		}
		return nil
	}
	if known := Permissions(); !slices.Contains(known, p) {
		return fmt.Errorf("unknown permission %q%s", p, nearest.Hint(string(p), texts(known)))
	}
	return nil
}

// covers reports whether p allows all that other does. Since * is the only wildcard that a
// valid pattern has, and only * matches it, matching one pattern as text proves that.
func (p Permission) covers(other Permission) bool {
	if p == other {
		return true
	}
	if !strings.HasPrefix(string(p), gatewayPrefix) {
		return false
	}
	provider, typeName, verb, ok := p.gateway()
	otherProvider, otherType, otherVerb, otherOK := other.gateway()
	return ok && otherOK && Match(provider, otherProvider) && Match(typeName, otherType) &&
		(verb == otherVerb || verb == AnyVerb && otherVerb != Sensitive)
}

func covered(held []Permission, p Permission) bool {
	return slices.ContainsFunc(held, func(h Permission) bool { return h.covers(p) })
}

// validPattern accepts a name in which * may stand for any text.
func validPattern(s string) bool {
	return s != "" && len(s) <= 128 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz0123456789-_.*") == ""
}

func texts[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
