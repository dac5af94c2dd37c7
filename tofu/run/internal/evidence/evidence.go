package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// EarlySaveFailure is the one error that OpenTofu reports before its work has
// ended: on an interrupt it saves what it has so far.
const EarlySaveFailure = "Error saving current state"

// Evidence is what an apply's output and files tell of how it ended.
type Evidence struct {
	// ended: it printed its summary or its errors, which it does only after every
	// provider has answered and it has tried to save the state.
	ended      bool
	SaveFailed bool   // that try failed
	Rescued    bool   // and the state that it wrote instead is whole
	Dump       []byte // that state, if it could only print it
	Abandoned  bool   // a provider died, or a second interrupt came: answers are missing
	Torn       bool   // output was lost
}

// ProvesComplete tells whether an apply whose exit nobody saw recorded all it did.
func (e Evidence) ProvesComplete() bool {
	return !e.Abandoned && (e.Rescued || e.ended && !e.SaveFailed && !e.Torn)
}

// maxEvidence is the length of the longest line that examine reads, unless it holds a state.
const maxEvidence = 4 << 20

// Examine reads an apply's output, which may be of any length.
func Examine(output io.ReaderAt) (Evidence, error) {
	var e Evidence
	var dumpErr error
	err := bounded.Lines(io.NewSectionReader(output, 0, math.MaxInt64), maxEvidence, func(line bounded.Line) {
		switch {
		case !line.Cut:
			e.add(line.Text)
		case bytes.Contains(line.Text[:4<<10], []byte(`","state":{`)) && line.Size <= disk.MaxState:
			whole := make([]byte, line.Size)
			_, dumpErr = output.ReadAt(whole, line.Offset)
			e.add(whole)
		}
	})
	return e, errors.Join(err, dumpErr)
}

func (e *Evidence) add(line []byte) {
	start := []byte(`{"@`)
	if !bytes.HasPrefix(line, start) {
		return
	}
	// Nearly all of a long output is such lines, which need no parsing. One with a second start was torn.
	if bytes.HasSuffix(line, []byte(`,"type":"provision_progress"}`)) && bytes.Count(line, start) == 1 {
		e.ended = false
		return
	}
	var m struct {
		Message    string `json:"@message"`
		Type       string
		State      json.RawMessage
		Changes    struct{ Operation string }
		Diagnostic struct{ Severity, Summary, Detail string }
	}
	if json.Unmarshal(line, &m) != nil {
		e.Torn = true
		return
	}
	d := m.Diagnostic
	switch {
	case strings.HasPrefix(m.Type, "apply_") || strings.HasPrefix(m.Type, "provision_"):
		e.ended = false
	case m.Type == "change_summary":
		e.ended = m.Changes.Operation != "plan"
	case m.Type == "log" && m.State != nil:
		e.Dump, e.SaveFailed = m.State, true
	case m.Type == "log" && strings.Contains(m.Message, "Two interrupts received"):
		e.Abandoned = true
	case d.Severity == "error" && d.Summary != EarlySaveFailure:
		e.ended = true
		e.SaveFailed = e.SaveFailed || d.Summary == "Failed to save state"
		e.Abandoned = e.Abandoned || lostAnswer(d.Summary, d.Detail)
	}
}

// lostAnswer tells whether an error means that a provider was asked to change
// something and never said what came of it.
func lostAnswer(summary, detail string) bool {
	switch summary {
	case "Plugin did not respond", "Request cancelled", "Plugin error":
		return strings.Contains(detail, "ApplyResourceChange")
	}
	return false
}
