package records

import (
	"fmt"
	"path"
	"strings"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// ObjectRecord is the key of an object's log, such as "workspaces/prod/app".
func ObjectRecord(r model.Ref) string {
	return path.Join(manifest.Plural(r.Kind), r.Key.Namespace, r.Key.Name)
}

// WorkspaceRef names a Workspace.
func WorkspaceRef(key manifest.Key) model.Ref {
	return model.Ref{Kind: manifest.KindWorkspace, Key: key}
}

// NamespaceRef names a Namespace.
func NamespaceRef(name string) model.Ref {
	return model.Ref{Kind: manifest.KindNamespace, Key: manifest.Key{Name: name}}
}

// SecretRef names a Secret.
func SecretRef(key manifest.Key) model.Ref { return model.Ref{Kind: manifest.KindSecret, Key: key} }

// WorkspaceRefs names some Workspaces.
func WorkspaceRefs(keys []manifest.Key) []model.Ref {
	refs := make([]model.Ref, len(keys))
	for i, key := range keys {
		refs[i] = WorkspaceRef(key)
	}
	return refs
}

// Sibling names an object in the same namespace as key.
func Sibling(key manifest.Key, name string) manifest.Key {
	return manifest.Key{Namespace: key.Namespace, Name: name}
}

// OutputsSecret names the secret that holds a Workspace's outputs.
func OutputsSecret(ws *manifest.Workspace) manifest.Key {
	return Sibling(ws.Metadata.Key(), ws.OutputsSecret())
}

// Under names what belongs to a Workspace in one of the store's folders.
func Under(folder string, key manifest.Key, rest ...string) string {
	return strings.Join(append([]string{folder, key.Namespace, key.Name}, rest...), "/")
}

// StateRecord is the key of the one fenced log that holds a Workspace's state, its
// ledger and all else that a run decides.
func StateRecord(key manifest.Key) string { return Under("states", key) }

// The parts of records.
const (
	partTransitions = "transitions" // of any record: those of its last change that had any
	partObject      = "object"      // of an object's own record
	PartLedger      = "ledger"      // the rest, of a state's
	PartOutputs     = "outputs"     // as published
	PartAttempt     = "attempt"     // the inputs of the last apply
	PartLockFile    = "lockfile"    // the provider versions in use
	PartDiff        = "diff"        // the last plan, for people
	PartChanges     = "changes"     // and as data
	PartReplay      = "replay"      // the calls of the last plan, if it found no change
	PartReviewed    = "reviewed"    // the fingerprint of a reviewed plan whose apply has not succeeded
)

// SnapshotBlob keeps each namespace's snapshots apart, so that a digest opens no other tenant's.
func SnapshotBlob(namespace, digest string) string {
	return "modules/" + namespace + "/" + strings.TrimPrefix(digest, "sha256:")
}

// LastChunk sorts after every chunk that a run writes itself.
const LastChunk = 99_999_999

// LogChunk names one piece of a run's log.
func LogChunk(key manifest.Key, runID string, n int) string {
	return Under("logs", key, runID, fmt.Sprintf("%08d", n))
}
