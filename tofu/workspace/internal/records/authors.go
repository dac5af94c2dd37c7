package records

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/internal/person"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Person is a caller as the store remembers one.
type Person struct {
	Name    string   `json:"name"`
	Issuers []string `json:"issuers,omitempty"`
}

// PersonOf returns a caller as the store remembers one.
func PersonOf(c model.Caller) Person { return Person{c.Name, c.Issuers} }

// signedIn returns the IDs of the people who are p, or on whose authority p acts.
func (p Person) signedIn() (ids []string) {
	for _, name := range append([]string{p.Name}, p.Issuers...) {
		if id := person.ID(name); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// actsFor reports whether p and other are one, one issued the other's token, or one person who
// signed in is behind both.
func (p Person) actsFor(other Person) bool {
	others := other.signedIn()
	if slices.ContainsFunc(p.signedIn(), func(id string) bool { return slices.Contains(others, id) }) {
		return true
	}
	return p.Name == other.Name || slices.Contains(p.Issuers, other.Name) || slices.Contains(other.Issuers, p.Name)
}

// Edits holds each editor's latest change of an object, oldest first.
type Edits []edit

type edit struct {
	Person
	Time time.Time `json:"time"`
}

// maxEditors is far more people than change one object between two of its applies.
const maxEditors = 100

// With adds a change. Its time is later than all before it, whatever the clocks say.
func (es Edits) With(c model.Caller, now time.Time) Edits {
	for _, author := range c.Authors {
		es = es.With(model.Caller{Name: author}, now)
	}
	if len(c.Authors) > 0 {
		return es
	}
	if last := es.Last(); !now.After(last) {
		now = last.Add(time.Nanosecond)
	}
	es = slices.DeleteFunc(slices.Clone(es), func(e edit) bool { return e.Name == c.Name })
	return append(es[max(0, len(es)-maxEditors):], edit{PersonOf(c), now})
}

// Merged returns each editor's latest change of those in either list.
func (es Edits) Merged(others Edits) Edits {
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

// After returns the edits that are later than t.
func (es Edits) After(t time.Time) Edits {
	return slices.DeleteFunc(slices.Clone(es), func(e edit) bool { return !e.Time.After(t) })
}

// Last returns the time of the latest edit, or zero.
func (es Edits) Last() time.Time {
	if len(es) == 0 {
		return time.Time{}
	}
	return es[len(es)-1].Time
}

// OwnEdits is the key of a Workspace's own manifest among the objects that it reads.
const OwnEdits = "workspace"

// CallerIn returns a caller whose CannotApprove is as it is in one namespace.
func CallerIn(c model.Caller, namespace string) model.Caller {
	if c.MayApprove != nil && !c.MayApprove(namespace) {
		c.CannotApprove = true
	}
	return c
}

// Barred says why a caller cannot approve a plan by those authors, if they cannot.
func Barred(c model.Caller, secondPerson bool, authors []Person) string {
	if c.CannotApprove {
		return c.Name + " lacks the permission to approve"
	}
	if i := slices.IndexFunc(authors, PersonOf(c).actsFor); secondPerson && i >= 0 {
		return fmt.Sprintf("its namespace requires a second person, and %s made the change, so %s cannot approve it", authors[i].Name, c.Name)
	}
	return ""
}

// The authors of a change outlast the object that it was made to, in a record of their own. So
// to delete an object and store it again does not free an author to approve their own change.

func formerAuthors(ref model.Ref) string { return "authors/" + ObjectRecord(ref) }

// FormerEdits returns the edits that an object of that name had when it was deleted, and those
// made to its state since.
func (db *DB) FormerEdits(ctx context.Context, ref model.Ref) (Edits, error) {
	former, err := LoadRecord[Edits](ctx, db.Store, formerAuthors(ref))
	if former == nil {
		return nil, err
	}
	return *former, nil
}

// KeepEdits replaces the former edits of an object with what change makes of them.
func (db *DB) KeepEdits(ctx context.Context, ref model.Ref, by string, change func(former Edits) Edits) error {
	return UpdateRecord(ctx, db.Store, formerAuthors(ref), by, func(former *Edits) (*Edits, error) {
		if former == nil {
			former = new(Edits)
		}
		return new(change(*former)), nil
	})
}

// EditsOf returns the edits of a stored object of any kind.
func (db *DB) EditsOf(ctx context.Context, ref model.Ref) (Edits, error) {
	stored, err := Load[struct{ Edits Edits }](ctx, db.Store, ref)
	if stored == nil {
		return nil, err
	}
	return stored.Edits, nil
}

// LastEditor names whoever changed an object last, for a message.
func (db *DB) LastEditor(ctx context.Context, ref model.Ref) string {
	if es, _ := db.EditsOf(ctx, ref); len(es) > 0 && es[len(es)-1].Name != "" {
		return es[len(es)-1].Name
	}
	return "somebody"
}
