package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"slices"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Bundle is manifests together with all that they need from the caller's machine.
// As JSON it has all but its snapshots and faults.
type Bundle struct {
	// Set holds the objects, and may be nil. Each local module has the digest of its snapshot.
	// A Secret's key whose value is nil, as [workspace.Engine.Object] gives it, keeps its stored value.
	Set *manifest.Set
	// Snapshots opens the snapshot with each digest, unless the store has it already.
	Snapshots map[string]func() (io.ReadCloser, error)
	// Files holds what each Workspace's manifest names on the caller's machine. A Workspace
	// that has no entry keeps what is stored for it, if it names the same files.
	Files map[manifest.Key]Files
	// Source identifies the place that the manifests were read from, if they were. A stored
	// Workspace that came from there, and is no longer in it, gets a warning.
	Source string
	// IfMatch holds, for some objects, the [workspace.Engine.Version] that they must have in the store:
	// "" if they must not exist, or "*" for any. Another is [ErrConflict].
	IfMatch map[Ref]string
	// Faults were found while reading. A bundle that has any is refused.
	Faults manifest.Errors
}

// Files is the content of the files that a Workspace's manifest names.
type Files struct {
	// Vars are those of all its varFiles, a later file winning.
	Vars map[string]manifest.Value `json:"vars,omitempty"`
	// Spellings are to those what [manifest.WorkspaceSpec.Spellings] are to its Vars.
	Spellings map[string]manifest.Value `json:"spellings,omitempty"`
	LockFile  []byte                    `json:"lockFile,omitempty"`
	// State is that of stateFrom, where that is a path.
	State []byte `json:"state,omitempty"`
	// LocalStates are the paths, as stateFrom would name them, of the states that plain OpenTofu keeps
	// in a local module's folder. A Workspace with no state is then refused, as for a backend block.
	LocalStates []string `json:"localStates,omitempty"`
}

// Refs names the bundle's objects.
func (b *Bundle) Refs() []Ref {
	var refs []Ref
	if b != nil && b.Set != nil {
		for _, o := range b.Set.Objects() {
			refs = append(refs, RefOf(o))
		}
	}
	return refs
}

type bundleJSON struct {
	manifest.Set
	// Origins are in the order of [Bundle.Refs].
	Origins []*manifest.Origin `json:"origins,omitempty"`
	Files   []filesJSON        `json:"files,omitempty"`
	Source  string             `json:"source,omitempty"`
}

type filesJSON struct {
	Key manifest.Key `json:"key"`
	Files
}

// MarshalJSON keeps the objects' positions, so that another process can name a fault's line.
func (b *Bundle) MarshalJSON() ([]byte, error) {
	b = cmp.Or(b, &Bundle{})
	out := bundleJSON{Set: *cmp.Or(b.Set, &manifest.Set{}), Source: b.Source}
	for _, o := range out.Objects() {
		out.Origins = append(out.Origins, manifest.HeaderOf(o).Origin)
	}
	for _, ws := range out.Workspaces {
		if files, ok := b.Files[ws.Metadata.Key()]; ok {
			out.Files = append(out.Files, filesJSON{ws.Metadata.Key(), files})
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON reads what [Bundle.MarshalJSON] writes. [workspace.Engine.Check] validates the objects.
func (b *Bundle) UnmarshalJSON(data []byte) error {
	var in bundleJSON
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields() // a misspelt safeguard must not pass for an absent one
	if err := decoder.Decode(&in); err != nil {
		return err
	}
	objects := in.Objects()
	if slices.Contains(objects, nil) {
		return errors.New("a bundle's object is null")
	}
	*b = Bundle{Set: &in.Set, Source: in.Source, Files: map[manifest.Key]Files{}}
	for i, origin := range in.Origins[:min(len(in.Origins), len(objects))] {
		if origin != nil {
			*manifest.HeaderOf(objects[i]).Origin = *origin
		}
	}
	for _, f := range in.Files {
		b.Files[f.Key] = f.Files
	}
	return nil
}

// Action is what storing an object would do.
type Action string

// The values of [Action].
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionNone   Action = "none"
)

// Difference is what storing a bundle would do to one object.
type Difference struct {
	Ref
	Action Action `json:"action"`
	// Keys names a Secret's keys that would be added, changed or removed.
	Keys []string `json:"keys,omitempty"`
}
