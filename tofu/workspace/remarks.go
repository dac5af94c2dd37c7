package workspace

import (
	"fmt"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// remarks are what an apply has to say beside what its runs do.
type remarks struct {
	Guards []GuardChange `json:"guards,omitempty"`
	// Afterwards maps a Workspace to a warning of what a server will run if that one changes.
	Afterwards map[string]string `json:"afterwards,omitempty"`
	// LeftOut maps a namespace to a warning of what a server will run there in any case.
	LeftOut map[string]string `json:"leftOut,omitempty"`
}

// showIn tells a reviewer the changes to the guards of their Workspace.
func (r remarks) showIn(review *Review) {
	if guards := r.guarding(review.Key); len(guards) > 0 {
		review.Guards = &guards
	}
}

// guarding returns the changes to a Workspace's own guards, and to those of its Namespace.
func (r remarks) guarding(key manifest.Key) []GuardChange {
	return filter(r.Guards, func(c GuardChange) bool { return c.Ref == workspaceRef(key) || c.Ref == namespaceRef(key.Namespace) })
}

// addTo returns a report with the remarks in it.
func (r remarks) addTo(report Report) Report {
	own, first := map[manifest.Key]int{}, map[string]int{}
	for i, result := range slices.Backward(report) {
		own[result.Key], first[result.Key.Namespace] = i, i
		changes := result.Outcome == Applied || result.Outcome == Planned || result.Reason == manifest.ReasonTargeted
		if warning := r.Afterwards[result.Key.String()]; warning != "" && changes {
			report[i].Warnings = append(result.Warnings, warning)
		}
	}
	firstOf := func(namespace string) *Result {
		if _, found := first[namespace]; !found {
			first[namespace] = len(report)
			report = append(report, Result{Key: manifest.Key{Namespace: namespace}, Outcome: Stored})
		}
		return &report[first[namespace]]
	}
	for _, c := range r.Guards {
		result := firstOf(c.Ref.Namespace())
		if i, found := own[c.Key]; found && c.Kind == manifest.KindWorkspace {
			result = &report[i]
		}
		result.Guards = append(result.Guards, c)
	}
	for _, namespace := range sortedKeys(r.LeftOut) {
		result := firstOf(namespace)
		result.Warnings = append(result.Warnings, r.LeftOut[namespace])
	}
	return report
}

// tellOfLeftOut says what a server will run that the apply leaves out: the dependents of its
// Workspaces, the rest of a targeted one, and the users of the other objects that it changes.
func (a *workList) tellOfLeftOut(users []manifest.Key, o ApplyOptions) {
	then := "apply what passes the gate"
	if a.reviewed {
		then = "any change will wait for approval"
	}
	leftOut := func(key manifest.Key) bool { return !a.run[key] && !a.remove[key] && o.reaches(key) }
	a.remarks.Afterwards = map[string]string{}
	for key := range a.named {
		what := namesOrCount(key.Namespace, filter(a.fleet.graph.Children(key), leftOut))
		switch {
		case len(o.Targets) > 0 && what != "":
			what = "the rest of it, and then its dependents (" + what + ")"
		case len(o.Targets) > 0:
			what = "the rest of it"
		case what != "":
			what = "the dependents that are left out (" + what + "), if its outputs change"
		default:
			continue
		}
		a.remarks.Afterwards[key.String()] = fmt.Sprintf("afterwards, a server on this store will plan %s, and %s", what, then)
	}
	names := map[string][]string{}
	for _, key := range setOf(filter(users, leftOut)).sorted() {
		names[key.Namespace] = append(names[key.Namespace], key.Name)
	}
	a.remarks.LeftOut = map[string]string{}
	for namespace, names := range names {
		a.remarks.LeftOut[namespace] = fmt.Sprintf("afterwards, a server on this store will plan those that are left out, "+
			"and for which a changed object makes a difference (%s), and %s", listOf(names), then)
	}
}

// namesOrCount lists the Workspaces of one namespace, and only counts those of other tenants.
func namesOrCount(namespace string, keys []manifest.Key) string {
	var names []string
	for _, key := range setOf(keys).sorted() {
		if key.Namespace == namespace {
			names = append(names, key.Name)
		}
	}
	if others := len(keys) - len(names); others > 0 {
		names = append(names, fmt.Sprintf("%d of other namespaces", others))
	}
	if len(names) == 0 {
		return ""
	}
	return listOf(names)
}
