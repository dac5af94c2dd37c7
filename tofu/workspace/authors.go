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

func (es edits) last() time.Time {
	if len(es) == 0 {
		return time.Time{}
	}
	return es[len(es)-1].Time
}

// ownEdits is the key of a Workspace's own manifest among the objects that it reads.
const ownEdits = "workspace"

// authors returns those whose changes a plan would apply: of the manifest, and of the
// Secrets and Providers since the Workspace began to use them.
func (a *assessment) authors() []person {
	var authors []person
	for _, object := range sortedKeys(a.inputs.edits) {
		since, known := a.ledger.Applied[object]
		for _, e := range a.inputs.edits[object] {
			if (known || object == ownEdits) && e.Time.After(since) {
				authors = append(authors, e.person)
			}
		}
	}
	if a.request.any() {
		return append(authors, a.request.person())
	}
	if a.planOptions().any() {
		authors = append(authors, a.ledger.Plan.Authors...)
	}
	slices.SortStableFunc(authors, func(a, b person) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(authors, func(a, b person) bool { return a.Name == b.Name })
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
