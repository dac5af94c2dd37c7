package server

import (
	"maps"
	"net/http"
	"slices"

	"github.com/nigari-dev/nigari/auth"
)

// A caller may hold a permission in only some of the namespaces that it reaches. What follows keeps
// a request that spans namespaces to those.

// keepToPermission is called once the route's permission is known to be held. A read then sees no
// other namespace, and work spreads to no dependent in one.
func (c *call) keepToPermission() {
	c.workNeeds = c.route.Permission
	if c.route.method == http.MethodGet && c.route.OrPermission == "" {
		c.who = c.who.Where(c.route.Permission)
	}
}

// mayReadSensitive reports whether the caller gets the sensitive outputs that a producer shares with
// it. In a namespace of the caller's, the right must be held there.
func (c *call) mayReadSensitive(namespace string) bool {
	if c.who.Reaches(namespace) {
		return c.need(auth.OutputsReadSensitive, namespace) == nil
	}
	return c.needSomewhere(auth.OutputsReadSensitive) == nil
}

// rightsInUse returns who with only the rights that a request can depend on, so that losing another
// does not end it. The namespace is the path's, if it has one.
func rightsInUse(who auth.Principal, r *route, namespace string) auth.Principal {
	used := who
	used.Permissions, used.Scoped = nil, map[string][]auth.Permission{}
	if namespace != "" && who.Reaches(namespace) {
		used.Namespaces = []string{namespace}
	}
	for _, p := range slices.AppendSeq([]auth.Permission{r.Permission, r.OrPermission}, maps.Keys(r.Further)) {
		holder := who.Where(p)
		for _, n := range used.Namespaces {
			if holder.Reaches(n) {
				used.Scoped[n] = append(used.Scoped[n], p)
			}
		}
	}
	return used
}
