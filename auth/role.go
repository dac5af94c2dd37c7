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
	Admin    Role = "admin"    // everything
)

// Roles returns the roles, each before those that include it.
func Roles() []Role { return []Role{Viewer, Planner, Approver, Operator, Admin} }

// Validate reports a role that does not exist.
func (r Role) Validate() error {
	if !slices.Contains(Roles(), r) {
		return fmt.Errorf("unknown role %.40q: use viewer, planner, approver, operator or admin", r)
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
	case Admin:
		held = append(Operator.Permissions(), Approve, NamespacesWrite, NamespacesDelete, TokensRead, TokensWrite, AuditRead)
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
