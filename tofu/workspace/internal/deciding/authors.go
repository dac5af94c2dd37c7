package deciding

import (
	"slices"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// Editors returns those whose changes a plan would apply: of the manifest, of the Secrets and
// Providers since the Workspace began to use them, and of a change that waited before.
func (a *Assessment) Editors() []records.Person {
	editors := slices.Clone(a.Ledger.Authors)
	for _, object := range sets.SortedKeys(a.Inputs.Edits) {
		if since, known := a.Ledger.Applied[object]; known || object == records.OwnEdits {
			for _, e := range a.Inputs.Edits[object].After(since) {
				editors = append(editors, e.Person)
			}
		}
	}
	return distinct(editors)
}

// Authors returns the editors, and whoever asked for the plan's options.
func (a *Assessment) Authors() []records.Person {
	switch {
	case a.Request.hasOptions():
		return append(a.Editors(), records.PersonOf(a.Request.Caller))
	case AnyOption(a.PlanOptions()):
		return distinct(append(a.Editors(), a.Ledger.Plan.Authors...))
	}
	return a.Editors()
}

func distinct(people []records.Person) []records.Person {
	slices.SortStableFunc(people, func(a, b records.Person) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(people, func(a, b records.Person) bool { return a.Name == b.Name })
}

// NoteEdits records how far each object's edits are applied: those of all of them, or only
// of those that the Workspace did not use before.
func (a *Assessment) NoteEdits(applied bool) {
	noted := map[string]time.Time{}
	for object, es := range a.Inputs.Edits {
		since, known := a.Ledger.Applied[object]
		if applied || !known && object != records.OwnEdits {
			since = es.Last()
		}
		noted[object] = since
	}
	a.Ledger.Applied = noted
}
