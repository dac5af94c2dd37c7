package records

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Desired is what people have asked of a Workspace. It has a log of its own, so it can be
// written while a run holds the state's lock.
type Desired struct {
	Workspace *manifest.Workspace `json:"workspace"`
	// Spec is a digest of all in the spec that makes a run due.
	Spec string `json:"spec"`
	// Files holds no state: StateFile identifies that, and it is kept as a blob.
	Files     model.Files  `json:"files,omitzero"`
	StateFile *StateSource `json:"stateFile,omitempty"`
	// LocalStates are those of [model.Files]. They make no run due.
	LocalStates []string `json:"localStates,omitempty"`
	// Places says where each expression was written. They make no run due.
	Places Places `json:"places,omitempty"`
	// Reads are the parents that its module names.
	Reads  []manifest.Key `json:"reads,omitempty"`
	Source string         `json:"source,omitempty"`
	Edits  Edits          `json:"edits,omitempty"`
	// Terms are those of a review whose change is not applied yet.
	Terms *Terms `json:"terms,omitempty"`
	// ManifestTerms keeps them while a deletion has terms of its own, in case that is called off.
	ManifestTerms *Terms `json:"manifestTerms,omitempty"`
	// MovingFrom and MovingTo are set on the two sides of a rename until it is complete.
	MovingFrom string `json:"movingFrom,omitempty"`
	MovingTo   string `json:"movingTo,omitempty"`

	Requests  []QueuedRequest    `json:"requests,omitempty"`
	Suspended *manifest.Decision `json:"suspended,omitempty"`
	Deleting  *manifest.Decision `json:"deleting,omitempty"`
	Cancel    *Cancellation      `json:"cancel,omitempty"`
	// LockedOut is the third party's lock that last kept an apply from starting. It stands
	// here because that lock also keeps the ledger from being written.
	LockedOut *Lockout `json:"lockedOut,omitempty"`
}

// IsSuspended reports whether a person or the manifest has suspended the Workspace.
func (i *Desired) IsSuspended() bool { return i.Suspended != nil || i.Workspace.Spec.Suspend }

// Digest identifies what is asked: a spec, or a deletion.
func (i *Desired) Digest() string {
	if i.Deleting != nil {
		return "delete " + i.Deleting.Time.Format(time.RFC3339Nano)
	}
	return i.Spec
}

// CallOffDeletion goes back to the manifest, and its terms, if the Workspace was to be deleted.
func (i *Desired) CallOffDeletion() {
	if i.Deleting != nil {
		i.Deleting, i.Terms, i.ManifestTerms = nil, i.ManifestTerms, nil
	}
}

// DeletionRefusal says why the Workspace cannot be deleted, if it cannot.
func (i *Desired) DeletionRefusal() string {
	switch spec := i.Workspace.Spec; {
	case spec.DeletionProtection:
		return "deletionProtection is set; apply the manifest without it first"
	case PolicyOf(spec) == manifest.DeletionDestroy && len(spec.Imports) > 0 && !spec.DestroyImported:
		return "it would destroy resources that it imported; set destroyImported, remove the imports, or use deletionPolicy: Orphan"
	case i.IsSuspended():
		return "it is suspended"
	case i.MovingFrom != "" || i.MovingTo != "":
		return "it is being renamed; apply the new manifest first"
	}
	return ""
}

// PolicyOf returns a spec's deletionPolicy, with the default filled in.
func PolicyOf(spec manifest.WorkspaceSpec) manifest.DeletionPolicy {
	if spec.DeletionPolicy == manifest.DeletionDestroy {
		return manifest.DeletionDestroy
	}
	return manifest.DeletionOrphan
}

// Cancellation asks one run to stop.
type Cancellation struct {
	Run string `json:"run"`
	By  string `json:"by"`
}

// Lockout says when a third party's lock kept an apply from starting.
type Lockout struct {
	Lock string    `json:"lock"`
	Time time.Time `json:"time"`
}

// StateSource identifies the state that stateFrom names. Its lineage is empty if it is no state.
type StateSource struct {
	Serial  uint64 `json:"serial"`
	Lineage string `json:"lineage"`
	SHA256  string `json:"sha256"`
}

// SourceOf identifies a state, which may be nil.
func SourceOf(doc []byte) *StateSource {
	if doc == nil {
		return nil
	}
	s := &StateSource{}
	if json.Unmarshal(doc, s) != nil {
		s = &StateSource{}
	}
	sum := sha256.Sum256(doc)
	s.SHA256 = hex.EncodeToString(sum[:])
	return s
}
