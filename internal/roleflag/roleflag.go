// Package roleflag is the --role flag of the commands that issue tokens.
package roleflag

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari/auth"
)

// For returns a flag that may be repeated, and adds each of its roles to g.
func For(g *auth.Grant) pflag.Value { return value{g} }

type value struct{ grant *auth.Grant }

func (value) Type() string   { return "string" }
func (value) String() string { return "" }

// Set takes one role, or several with commas between them.
func (v value) Set(text string) error {
	roles := v.grant.AllRoles()
	for role := range strings.SplitSeq(text, ",") {
		if role != "" && !slices.Contains(roles, auth.Role(role)) {
			roles = append(roles, auth.Role(role))
		}
	}
	// A single role goes into Role, which servers of every release take.
	if len(roles) == 1 {
		v.grant.Role, v.grant.Roles = roles[0], nil
	} else {
		v.grant.Role, v.grant.Roles = "", roles
	}
	return nil
}
