package auth

import (
	"fmt"
	"slices"
)

// Role names a set of permissions.
type Role string

// The values of [Role].
const (
	Viewer   Role = "viewer"   // reads all but state and what is sensitive
	Planner  Role = "planner"  // a viewer who plans stored manifests
	Approver Role = "approver" // a viewer who approves and rejects
	Operator Role = "operator" // changes and runs Workspaces, but does not approve
	Deployer Role = "deployer" // an operator who also approves, such as a job that applies reviewed plans
	Admin    Role = "admin"    // everything
)

// Roles returns the roles, each before those that include it.
func Roles() []Role { return []Role{Viewer, Planner, Approver, Operator, Deployer, Admin} }

// Validate reports a role that does not exist.
func (r Role) Validate() error {
	if !slices.Contains(Roles(), r) {
		return fmt.Errorf("unknown role %.40q: use viewer, planner, approver, operator, deployer or admin", r)
	}
	return nil
}

// Permissions returns what the role holds, sorted. An unknown role holds nothing.
func (r Role) Permissions() []Permission {
	var held []Permission
	switch r {
	case Viewer:
		held = []Permission{
			WorkspacesRead, ProvidersRead, SecretsRead, RemoteStatesRead, NamespacesRead, OutputsRead, LogsRead, MetricsRead,
			Gateway("*", "*", List), Gateway("*", "*", Read),
		}
	case Planner:
		held = append(Viewer.Permissions(), Plan)
	case Approver:
		held = append(Viewer.Permissions(), Approve)
	case Operator:
		held = append(Planner.Permissions(),
			WorkspacesWrite, WorkspacesDelete, ProvidersWrite, ProvidersDelete, SecretsWrite, SecretsDelete,
			RemoteStatesWrite, RemoteStatesDelete, PlanUnstored, Run, Cancel, Suspend, Destroy, Exec,
			OutputsReadSensitive, StateRead, StateWrite, Unlock, Gateway("*", "*", AnyVerb), Gateway("*", "*", Sensitive))
	case Deployer:
		held = append(Operator.Permissions(), Approve)
	case Admin:
		held = append(Deployer.Permissions(), NamespacesWrite, NamespacesDelete, TokensRead, TokensWrite, AuditRead)
	}
	slices.Sort(held)
	return held
}

// leastRole returns the first role that holds p.
func leastRole(p Permission) Role {
	for _, r := range Roles() {
		if covered(r.Permissions(), p) {
			return r
		}
	}
	return Admin
}

// permissionsOf returns all that any of the roles holds, sorted.
func permissionsOf(roles ...Role) []Permission {
	var held []Permission
	for _, r := range roles {
		held = append(held, r.Permissions()...)
	}
	return sorted(held)
}

// widestRole returns the last role of which every permission is held, or "".
func widestRole(held []Permission) Role {
	for _, r := range slices.Backward(Roles()) {
		lacksOne := slices.ContainsFunc(r.Permissions(), func(p Permission) bool { return !covered(held, p) })
		if !lacksOne {
			return r
		}
	}
	return ""
}

// rolesAdding returns the roles that hold p and all that base does, and as little else as may be.
// Base may be empty.
func rolesAdding(p Permission, base Role) []Role {
	both := []Role{base, leastRole(p)}
	wanted := permissionsOf(both...)
	for _, r := range Roles() {
		if slices.Equal(r.Permissions(), wanted) {
			return []Role{r}
		}
	}
	return both
}
