package auth

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/person"
)

// Lack is why a [Principal] was refused. It can serve as an error code.
type Lack string

// The values of [Lack].
const (
	LacksPermission Lack = "permission_denied"
	LacksNamespace  Lack = "namespace_denied"
	LacksElevation  Lack = "elevation_required"
	LacksLifetime   Lack = "lifetime_exceeded" // it would issue a token that outlives it
)

// A DeniedError says what a caller lacks, and how to get it: a 403.
type DeniedError struct {
	Who        string
	Lacks      Lack
	Permission Permission
	// Namespace is empty for the whole server.
	Namespace string
	// Issuing means that Who tried to issue a token that holds more than it does.
	Issuing bool
	// Expires is when Who does, with [LacksLifetime].
	Expires time.Time

	// role is the widest that Who holds. The hint keeps it, or a caller that needs the rights of
	// two roles would be sent from each to the other.
	role Role
}

// Error returns the reason and the hint.
func (e *DeniedError) Error() string { return e.Reason() + "; " + e.Hint() }

// Reason says what was refused.
func (e *DeniedError) Reason() string {
	who := cmp.Or(e.Who, "the caller")
	where := fmt.Sprintf("namespace %.128q", e.Namespace)
	if e.Namespace == "" || e.Namespace == AllNamespaces {
		where = "every namespace"
	}
	switch {
	case e.Lacks == LacksLifetime:
		return fmt.Sprintf("%s cannot issue a token that outlives it: it expires at %s", who, e.Expires.UTC().Format(time.RFC3339))
	case e.Issuing && e.Lacks == LacksNamespace:
		return fmt.Sprintf("%s cannot issue a token for %s: it is not bound to that itself", who, where)
	case e.Issuing && e.Lacks == LacksElevation:
		return who + " cannot issue an elevated token: it is not elevated itself"
	case e.Issuing:
		return fmt.Sprintf("%s cannot issue a token with the permission %s: it lacks that itself", who, e.Permission)
	case e.Lacks == LacksNamespace, e.Lacks == LacksPermission && e.Namespace != "" && person.ID(e.Who) != "":
		return fmt.Sprintf("%s lacks the permission %s in %s", who, e.Permission, where)
	case e.Lacks == LacksElevation:
		return fmt.Sprintf("%s is not elevated, which the permission %s needs", who, e.Permission)
	}
	return fmt.Sprintf("%s lacks the permission %s", who, e.Permission)
}

// Hint says how to be allowed.
func (e *DeniedError) Hint() string {
	signedIn := person.ID(e.Who) != ""
	switch {
	case signedIn && (e.Lacks == LacksElevation || e.Lacks == LacksLifetime):
		return "sign in afresh with `nigari login --elevate`; what is elevated lasts only minutes"
	case e.Issuing:
		return "ask for less, or issue it with a token that holds as much"
	case signedIn:
		return fmt.Sprintf("ask for a group that has the role %s there; `nigari whoami` shows your roles", leastRole(e.Permission))
	}
	command := "nigari token create NAME --role " + strings.Join(texts(rolesAdding(e.Permission, e.role)), " --role ")
	// The hint is pasted into a shell, and the namespace may come from anyone.
	if validPattern(e.Namespace) && !isPattern(e.Namespace) {
		command += " -n " + e.Namespace
	}
	if e.Permission.NeedsElevation() {
		command += " --elevated"
	}
	return "an admin can issue a token that may, with `" + command + "`"
}
