package workspace

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// source identifies the state that stateFrom names. Its lineage is empty if it is no state.
type source struct {
	Serial  uint64 `json:"serial"`
	Lineage string `json:"lineage"`
	SHA256  string `json:"sha256"`
}

func sourceOf(doc []byte) *source {
	if doc == nil {
		return nil
	}
	s := &source{}
	if json.Unmarshal(doc, s) != nil {
		s = &source{}
	}
	sum := sha256.Sum256(doc)
	s.SHA256 = hex.EncodeToString(sum[:])
	return s
}

func isURL(location string) bool { return strings.Contains(location, "://") }

// keepStateFile stores a state from the caller's machine until a run, on any machine, adopts it.
func (v *view) keepStateFile(ctx context.Context, i *desired) error {
	key := i.Workspace.Metadata.Key()
	doc := v.bundle.Files[key].State
	if doc == nil {
		return nil
	}
	record, err := getRecord(ctx, v.store, stateRecord(key))
	if err != nil || stateVersion(record) != 0 {
		return err
	}
	return v.putBlob(ctx, under("adoptions", key, i.StateFile.SHA256), bytes.NewReader(doc))
}

// assessSource finds the state to adopt or, once there is one, checks that nothing else
// has gone on writing its source.
func (v *view) assessSource(ctx context.Context, a *assessment) error {
	from := a.spec.StateFrom
	if from == "" {
		return nil
	}
	adopting := stateVersion(a.record) == 0
	a.source = a.desired.StateFile
	if adopting || isURL(from) {
		doc, err := v.readSource(ctx, a)
		if err != nil {
			return blockerf(manifest.ReasonStateSourceUnavailable,
				"stateFrom cannot be read: %v; correct it or, if its state was adopted already, remove it", err)
		}
		a.source = sourceOf(doc)
		if adopting {
			a.adopt = doc
		}
	}
	if a.source == nil || a.source.Lineage == "" {
		return blockerf(manifest.ReasonStateSourceUnavailable, "stateFrom does not name an OpenTofu state")
	}
	if adopting {
		return nil
	}
	adopted := a.ledger.Source
	if adopted == nil {
		adopted = &source{Serial: a.record.State.Serial, Lineage: a.record.State.Lineage}
	}
	if a.source.Lineage != adopted.Lineage {
		return blockerf(manifest.ReasonStateSourceAdvanced, "it has a state already, and stateFrom names one of another lineage; "+
			"remove stateFrom, or replace the state with `%s`", command("state push", a.key, "FILE", "--force"))
	}
	if a.source.Serial > adopted.Serial {
		return blockerf(manifest.ReasonStateSourceAdvanced, "the state that stateFrom names has gone from serial %d to %d since it was adopted, "+
			"so something else still applies it; stop that, take the newer state with `%s` if it is the right one, and remove stateFrom",
			adopted.Serial, a.source.Serial, command("state push", a.key, "FILE"))
	}
	return nil
}

func (v *view) readSource(ctx context.Context, a *assessment) ([]byte, error) {
	var r io.ReadCloser
	var err error
	switch from := a.spec.StateFrom; {
	case isURL(from):
		r, err = v.openObject(ctx, a.rules, from)
	case v.bundle != nil && v.bundle.Files[a.key].State != nil:
		return v.bundle.Files[a.key].State, nil
	case a.desired.StateFile == nil:
		return nil, errors.New("its file did not come with the manifest")
	default:
		r, err = v.store.OpenBlob(ctx, under("adoptions", a.key, a.desired.StateFile.SHA256))
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	doc, err := io.ReadAll(io.LimitReader(r, v.store.MaxSize()+1))
	if int64(len(doc)) > v.store.MaxSize() {
		return nil, state.ErrTooLarge
	}
	return doc, err
}

func (e *Engine) openObject(ctx context.Context, rules manifest.NamespaceSpec, url string) (io.ReadCloser, error) {
	switch {
	case !e.allowsURL(rules, url):
		return nil, errNotAllowed
	case e.options.Objects == nil:
		return nil, errors.New("this engine was given no way to reach buckets")
	}
	return e.options.Objects.Open(ctx, url)
}

var errNotAllowed = errors.New("its namespace does not allow that URL; an admin can add it to allow.urls")

// findOrphan looks for resources that a first run is about to create a second time.
func (v *view) findOrphan(ctx context.Context, a *assessment) error {
	if a.hasState() || a.ledger.Applies > 0 {
		return nil
	}
	history, err := v.store.History(ctx, stateRecord(a.key))
	if len(history) == 0 {
		return err
	}
	doc, err := v.store.ReadVersion(ctx, stateRecord(a.key), history[0].Version)
	var last struct{ Resources []struct{} }
	if err == nil && json.Unmarshal(doc, &last) == nil && len(last.Resources) > 0 {
		a.orphan = history[0].Version
	}
	return err
}

func (a *assessment) hasState() bool { return a.adopt != nil || stateVersion(a.record) != 0 }

// lineage is that of the state that the run starts from, if there is one.
func (a *assessment) lineage() string {
	switch {
	case stateVersion(a.record) != 0:
		return a.record.State.Lineage
	case a.adopt != nil:
		return a.source.Lineage
	}
	return ""
}

// adoptSource makes the source's state the Workspace's own, if it has none.
func (r *run) adoptSource() error {
	if r.ledger.Source == nil || r.adopt != nil {
		r.ledger.Source = r.source
	}
	if r.adopt == nil {
		return nil
	}
	if err := r.heldLock.save(state.Change{State: r.adopt, Run: r.heldLock.id}); err != nil {
		return err
	}
	r.record = r.heldLock.lock.Record()
	r.digests.State = stateVersion(r.record)
	return nil
}
