package workspace

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// person is a caller as the store remembers one.
type person struct {
	Name    string   `json:"name"`
	Issuers []string `json:"issuers,omitempty"`
}

func (c Caller) person() person { return person{c.Name, c.Issuers} }

// actsFor reports whether p and other are one, or one issued the other's token.
func (p person) actsFor(other person) bool {
	return p.Name == other.Name || slices.Contains(p.Issuers, other.Name) || slices.Contains(other.Issuers, p.Name)
}

// edits holds each editor's latest change of an object, oldest first.
type edits []edit

type edit struct {
	person
	Time time.Time `json:"time"`
}

// maxEditors is far more people than change one object between two of its applies.
const maxEditors = 100

// with adds a change. Its time is later than all before it, whatever the clocks say.
func (es edits) with(c Caller, now time.Time) edits {
	if last := es.last(); !now.After(last) {
		now = last.Add(time.Nanosecond)
	}
	es = slices.DeleteFunc(slices.Clone(es), func(e edit) bool { return e.Name == c.Name })
	return append(es[max(0, len(es)-maxEditors):], edit{c.person(), now})
}

// merged returns each editor's latest change of those in either list.
func (es edits) merged(others edits) edits {
	both := slices.Concat(es, others)
	slices.SortStableFunc(both, func(a, b edit) int { return b.Time.Compare(a.Time) })
	seen := map[string]bool{}
	both = slices.DeleteFunc(both, func(e edit) bool {
		repeated := seen[e.Name]
		seen[e.Name] = true
		return repeated
	})
	slices.Reverse(both)
	return both[max(0, len(both)-maxEditors):]
}

func (es edits) after(t time.Time) edits {
	return slices.DeleteFunc(slices.Clone(es), func(e edit) bool { return !e.Time.After(t) })
}

func (es edits) last() time.Time {
	if len(es) == 0 {
		return time.Time{}
	}
	return es[len(es)-1].Time
}

// ownEdits is the key of a Workspace's own manifest among the objects that it reads.
const ownEdits = "workspace"

// editors returns those whose changes a plan would apply: of the manifest, of the Secrets and
// Providers since the Workspace began to use them, and of a change that waited before.
func (a *assessment) editors() []person {
	editors := slices.Clone(a.ledger.Authors)
	for _, object := range sortedKeys(a.inputs.edits) {
		if since, known := a.ledger.Applied[object]; known || object == ownEdits {
			for _, e := range a.inputs.edits[object].after(since) {
				editors = append(editors, e.person)
			}
		}
	}
	return distinct(editors)
}

// authors returns the editors, and whoever asked for the plan's options.
func (a *assessment) authors() []person {
	switch {
	case a.request.any():
		return append(a.editors(), a.request.person())
	case a.planOptions().any():
		return distinct(append(a.editors(), a.ledger.Plan.Authors...))
	}
	return a.editors()
}

func distinct(people []person) []person {
	slices.SortStableFunc(people, func(a, b person) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(people, func(a, b person) bool { return a.Name == b.Name })
}

// noteEdits records how far each object's edits are applied: those of all of them, or only
// of those that the Workspace did not use before.
func (a *assessment) noteEdits(applied bool) {
	noted := map[string]time.Time{}
	for object, es := range a.inputs.edits {
		since, known := a.ledger.Applied[object]
		if applied || !known && object != ownEdits {
			since = es.last()
		}
		noted[object] = since
	}
	a.ledger.Applied = noted
}

// barred says why a caller cannot approve a plan by those authors, if they cannot.
func barred(c Caller, secondPerson bool, authors []person) string {
	if c.CannotApprove {
		return c.Name + " lacks the permission to approve"
	}
	if i := slices.IndexFunc(authors, c.person().actsFor); secondPerson && i >= 0 {
		return fmt.Sprintf("its namespace requires a second person, and %s made the change, so %s cannot approve it", authors[i].Name, c.Name)
	}
	return ""
}
