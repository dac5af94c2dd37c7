package manifest

import "cmp"

// Set is the objects of some manifests, each kind in the order of the files.
type Set struct {
	Workspaces    []*Workspace    `json:"workspaces,omitempty"`
	Providers     []*Provider     `json:"providers,omitempty"`
	Secrets       []*Secret       `json:"secrets,omitempty"`
	Namespaces    []*Namespace    `json:"namespaces,omitempty"`
	RemoteStates  []*RemoteState  `json:"remoteStates,omitempty"`
	Notifications []*Notification `json:"notifications,omitempty"`
	Repositories  []*Repository   `json:"repositories,omitempty"`
}

// Validate returns the faults of every object, and those between objects, as
// [Errors]. [Load] and [Parse] have done this already.
func (s *Set) Validate() error {
	var errs Errors
	for _, obj := range s.Objects() {
		errs = append(errs, validate(obj)...)
	}
	errs = append(errs, s.conflicts()...)
	errs.Sort()
	return errs.Err()
}

// claim is a thing that only one object can have.
type claim struct {
	what string // a kind, or a field's path
	key  Key
}

type claims map[claim]header

// take gives the thing to h, unless it has an owner already.
func (c claims) take(what string, key Key, h header) (owner header, taken bool) {
	owner, taken = c[claim{what, key}]
	if !taken {
		c[claim{what, key}] = h
	}
	return owner, taken
}

// conflicts finds the faults that lie between objects.
func (s *Set) conflicts() (errs Errors) {
	owners := claims{}
	var workspaces []*Workspace
	for _, obj := range s.Objects() {
		h := obj.header()
		if first, taken := owners.take(h.kind, h.metadata.Key(), h); taken {
			errs = append(errs, h.errorf("metadata.name", "defined twice; the first is%s", cmp.Or(first.at("metadata.name"), " in the same set")))
		} else if w, ok := obj.(*Workspace); ok {
			workspaces = append(workspaces, w)
		}
	}
	for _, w := range workspaces {
		errs = append(errs, w.conflicts(owners)...)
	}
	return errs
}

func (w *Workspace) conflicts(owners claims) (errs Errors) {
	h := w.header()
	local := func(name string) Key { return Key{Namespace: w.Metadata.Namespace, Name: name} }
	failf := func(path, format string, args ...any) { errs = append(errs, h.errorf(path, format, args...)) }

	if other, taken := owners[claim{KindRemoteState, w.Metadata.Key()}]; taken {
		failf("metadata.name", "%s%s has the same name, so a reference could mean either", other, other.at("metadata.name"))
	}
	const secretName = "spec.outputs.secretName"
	if other, taken := owners.take(KindSecret, local(w.OutputsSecret()), h); taken && other.kind == KindSecret {
		failf(secretName, "its outputs would overwrite %s%s; set another %s", other, other.at("metadata.name"), secretName)
	} else if taken {
		failf(secretName, "its outputs secret %q is also that of %s%s", w.OutputsSecret(), other, other.at(secretName))
	}
	if url := w.Spec.Outputs.ExportTo; url != "" {
		const path = "spec.outputs.exportTo"
		if other, taken := owners.take(path, Key{Name: url}, h); taken {
			failf(path, "%s%s exports to the same URL", other, other.at(path))
		}
	}
	if from := w.Spec.MovedFrom; from != nil && from.Name != "" && from.Name != w.Metadata.Name {
		const path = "spec.movedFrom"
		if other, taken := owners[claim{KindWorkspace, local(from.Name)}]; taken {
			failf(path, "it moved from %s, which is still defined%s", other, other.at("metadata.name"))
		} else if other, taken := owners.take(path, local(from.Name), h); taken {
			failf(path, "%s%s moved from %q too", other, other.at(path), from.Name)
		}
	}
	return errs
}
