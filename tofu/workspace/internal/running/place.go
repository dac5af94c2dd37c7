package running

// A run's absolute path holds the cache directory and the Workspace's name. A module that puts it
// into a value plans a change whenever one of those differs.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
)

// placed is a [driver.Session] that tells where it runs.
type placed interface {
	Place() string
	MayUsePlace() bool
}

func pathOf(session driver.Session) string {
	if p, ok := session.(placed); ok {
		return filepath.ToSlash(p.Place())
	}
	return ""
}

// pathWarning says which of a plan's changes come from the run's absolute path, if any do.
func (p *planner) pathWarning(session driver.Session, plan *cli.Plan) string {
	here, before := pathOf(session), p.Ledger.Path
	if here == "" || here == before || !p.HasState() || !plan.HasChanges() {
		return ""
	}
	what := "its changes may come"
	if found := changesFromPath(plan, here, before != ""); len(found) > 0 {
		what = "the change of " + session.Mask(phrase.ListOf(found)) + " comes"
	} else if before == "" || !p.InStep() || !session.(placed).MayUsePlace() { // a hash would hide the path
		return ""
	}
	return fmt.Sprintf("%s from the run's absolute path, which is %s and was %s; use path.module in place of abspath and path.cwd, "+
		"or give every machine the same cache directory", what, here, cmp.Or(before, "another"))
}

// changesFromPath returns the addresses at which the path comes into a value. What is created
// counts only if the path has moved: a file that lay at the former one is missing here.
func changesFromPath(plan *cli.Plan, path string, moved bool) (addresses []string) {
	note := func(address string, action cli.Action, before, after cty.Value) {
		if (moved || action != cli.Create) && holdsText(after, path) && !holdsText(before, path) {
			addresses = append(addresses, address)
		}
	}
	for _, c := range plan.Resources {
		note(c.Address, c.Action, c.Before, c.After)
	}
	for _, c := range plan.Outputs {
		note("output."+c.Name, c.Action, c.Before, c.After)
	}
	return addresses
}

func holdsText(v cty.Value, text string) bool {
	switch {
	case v == cty.NilVal || v.IsNull() || !v.IsKnown():
		return false
	case v.Type() == cty.String:
		return strings.Contains(v.AsString(), text)
	case !v.CanIterateElements():
		return false
	}
	for key, element := range v.Elements() {
		if holdsText(key, text) || holdsText(element, text) {
			return true
		}
	}
	return false
}
