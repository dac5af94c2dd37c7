package manifest

import "strings"

// The kinds.
const (
	KindWorkspace    = "Workspace"
	KindProvider     = "Provider"
	KindSecret       = "Secret"
	KindNamespace    = "Namespace"
	KindRemoteState  = "RemoteState"
	KindNotification = "Notification"
	KindRepository   = "Repository"
)

// lists is the table of kinds: a row for each, which is its list in s. The order is part of the
// API, since a bundle's origins follow it. So a new kind goes last.
func (s *Set) lists() []objectList {
	return []objectList{
		listOf(&s.Workspaces),
		listOf(&s.Providers),
		listOf(&s.Secrets),
		listOf(&s.RemoteStates),
		listOf(&s.Namespaces),
		listOf(&s.Notifications),
		listOf(&s.Repositories),
	}
}

// objectList is one of a Set's lists, with its type hidden.
type objectList struct {
	kind      string
	newObject func() Object
	objects   func() []Object
	add       func(Object)
}

func listOf[T any, P interface {
	*T
	Object
}](list *[]P) objectList {
	return objectList{
		kind:      P(new(T)).header().kind,
		newObject: func() Object { return P(new(T)) },
		add:       func(o Object) { *list = append(*list, o.(P)) },
		objects: func() []Object {
			objects := make([]Object, len(*list))
			for i, o := range *list {
				if o != nil {
					objects[i] = o
				}
			}
			return objects
		},
	}
}

// Kinds names every kind that can be stored.
func Kinds() []string {
	var kinds []string
	for _, list := range new(Set).lists() {
		kinds = append(kinds, list.kind)
	}
	return kinds
}

// Plural returns a kind's name in routes, permissions and the store, such as "workspaces".
func Plural(kind string) string {
	if kind == KindRepository {
		return "repositories"
	}
	return strings.ToLower(kind) + "s"
}

// New returns an empty object of a kind, or nil if there is no such kind.
func New(kind string) Object {
	for _, list := range new(Set).lists() {
		if list.kind == kind {
			return list.newObject()
		}
	}
	return nil
}

// Objects returns all the objects of s, in the order of [Kinds]. A nil entry of a list is nil here too.
func (s *Set) Objects() []Object {
	var objects []Object
	for _, list := range s.lists() {
		objects = append(objects, list.objects()...)
	}
	return objects
}

// Add appends each object to the list of its kind.
func (s *Set) Add(objects ...Object) {
	for _, list := range s.lists() {
		for _, o := range objects {
			if o.header().kind == list.kind {
				list.add(o)
			}
		}
	}
}
