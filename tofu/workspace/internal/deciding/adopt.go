package deciding

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// assessSource finds the state to adopt or, once there is one, checks that nothing else
// has gone on writing its source.
func (v *Assessor) assessSource(ctx context.Context, a *Assessment) error {
	from := a.Spec.StateFrom
	if from == "" {
		return nil
	}
	adopting := records.StateVersion(a.Record) == 0
	a.Source = a.Desired.StateFile
	if adopting || catalog.IsURL(from) {
		doc, err := v.readSource(ctx, a)
		if err != nil {
			return records.Blockerf(manifest.ReasonStateSourceUnavailable,
				"stateFrom cannot be read: %v; correct it or, if its state was adopted already, remove it", err)
		}
		a.Source = records.SourceOf(doc)
		if adopting {
			a.Adopt = doc
		}
	}
	if a.Source == nil || a.Source.Lineage == "" {
		return records.Blockerf(manifest.ReasonStateSourceUnavailable, "stateFrom does not name an OpenTofu state")
	}
	if adopting {
		return nil
	}
	adopted := a.Ledger.Source
	if adopted == nil {
		adopted = &records.StateSource{Serial: a.Record.State.Serial, Lineage: a.Record.State.Lineage}
	}
	if a.Source.Lineage != adopted.Lineage {
		return records.Blockerf(manifest.ReasonStateSourceAdvanced, "it has a state already, and stateFrom names one of another lineage; "+
			"remove stateFrom, or push that state in the place of its own").With(phrase.WithHint(nil, manifest.HintReplaceState, ""))
	}
	if a.Source.Serial > adopted.Serial {
		return records.Blockerf(manifest.ReasonStateSourceAdvanced, "the state that stateFrom names has gone from serial %d to %d since it was adopted, "+
			"so something else still applies it; stop that, push the newer state if it is the right one, and remove stateFrom",
			adopted.Serial, a.Source.Serial).With(phrase.WithHint(nil, manifest.HintPushState, ""))
	}
	return nil
}

func (v *Assessor) readSource(ctx context.Context, a *Assessment) ([]byte, error) {
	var r io.ReadCloser
	var err error
	switch from := a.Spec.StateFrom; {
	case catalog.IsURL(from):
		r, err = v.catalog.OpenObject(ctx, a.Rules, from)
	case v.View.Bundle != nil && v.View.Bundle.Files[a.Key].State != nil:
		return v.View.Bundle.Files[a.Key].State, nil
	case a.Desired.StateFile == nil:
		return nil, errors.New("its file did not come with the manifest")
	default:
		r, err = v.db.Store.OpenBlob(ctx, records.Under("adoptions", a.Key, a.Desired.StateFile.SHA256))
	}
	if err != nil {
		return nil, err
	}
	defer r.Close()
	doc, err := io.ReadAll(io.LimitReader(r, v.db.Store.MaxSize()+1))
	if int64(len(doc)) > v.db.Store.MaxSize() {
		return nil, state.ErrTooLarge
	}
	return doc, err
}

// findOrphan looks for resources that a first run is about to create a second time.
func (v *Assessor) findOrphan(ctx context.Context, a *Assessment) error {
	if a.HasState() || a.Ledger.Applies > 0 {
		return nil
	}
	history, err := v.db.Store.History(ctx, records.StateRecord(a.Key))
	if len(history) == 0 {
		return err
	}
	doc, err := v.db.Store.ReadVersion(ctx, records.StateRecord(a.Key), history[0].Version)
	var last struct{ Resources []struct{} }
	if err == nil && json.Unmarshal(doc, &last) == nil && len(last.Resources) > 0 {
		a.Orphan = history[0].Version
	}
	return err
}

// HasState reports whether the run would start from a state: its own, or one to adopt.
func (a *Assessment) HasState() bool { return a.Adopt != nil || records.StateVersion(a.Record) != 0 }

// Lineage is that of the state that the run starts from, if there is one.
func (a *Assessment) Lineage() string {
	switch {
	case records.StateVersion(a.Record) != 0:
		return a.Record.State.Lineage
	case a.Adopt != nil:
		return a.Source.Lineage
	}
	return ""
}

// refuseSecondState returns a blocker if a run would start with no state, though the module has one.
func (a *Assessment) refuseSecondState() error {
	if a.Spec.Backend == manifest.BackendReplace || a.HasState() {
		return nil
	}
	if a.Module.Backend != "" {
		return records.Blockerf(manifest.ReasonOwnBackend, "its module declares %s, and a run with no state would create everything again; "+
			"adopt its state with stateFrom, or pull it with OpenTofu and push it here, or set `backend: replace` if there is none",
			a.Module.Backend).With(phrase.WithHint(phrase.Facts("backend", a.Module.Backend), manifest.HintPushState, ""))
	}
	states := a.Desired.LocalStates
	if len(states) == 0 {
		return nil
	}
	others := ""
	if len(states) > 1 {
		others = fmt.Sprintf(" (or name %s)", phrase.ListOf(states[1:]))
	}
	return records.Blockerf(manifest.ReasonOwnBackend, "its module's folder has a state of its own, and a run with no state would create everything again; "+
		"adopt it with the line `stateFrom: %s`%s, or set `backend: replace` if this Workspace is to have other resources", yamlText(states[0]), others)
}

// yamlText quotes a path that YAML might read as something else.
func yamlText(path string) string {
	text, err := manifest.YAML(path)
	if err != nil {
		return path
	}
	return string(text[:len(text)-1])
}
