package run

import (
	"bytes"
	"encoding/json"
	"strings"
)

// earlySaveFailure is the one error that OpenTofu reports before its work has
// ended: on an interrupt it saves what it has so far.
const earlySaveFailure = "Error saving current state"

// evidence is what an apply's output and files tell of how it ended.
type evidence struct {
	// ended: it printed its summary or its errors, which it does only after every
	// provider has answered and it has tried to save the state.
	ended      bool
	saveFailed bool   // that try failed
	rescued    bool   // and the state that it wrote instead is whole
	dump       []byte // that state, if it could only print it
	abandoned  bool   // a provider died, or a second interrupt came: answers are missing
	torn       bool   // output was lost
}

// provesComplete tells whether an apply whose exit nobody saw recorded all it did.
func (e evidence) provesComplete() bool {
	return !e.abandoned && (e.rescued || e.ended && !e.saveFailed && !e.torn)
}

func examine(output []byte) evidence {
	var e evidence
	for line := range bytes.Lines(output) {
		if !bytes.HasPrefix(line, []byte(`{"@`)) {
			continue
		}
		var m struct {
			Message    string `json:"@message"`
			Type       string
			State      json.RawMessage
			Changes    struct{ Operation string }
			Diagnostic struct{ Severity, Summary, Detail string }
		}
		if json.Unmarshal(line, &m) != nil {
			e.torn = true
			continue
		}
		d := m.Diagnostic
		switch {
		case strings.HasPrefix(m.Type, "apply_") || strings.HasPrefix(m.Type, "provision_"):
			e.ended = false
		case m.Type == "change_summary":
			e.ended = m.Changes.Operation != "plan"
		case m.Type == "log" && m.State != nil:
			e.dump, e.saveFailed = m.State, true
		case m.Type == "log" && strings.Contains(m.Message, "Two interrupts received"):
			e.abandoned = true
		case d.Severity == "error" && d.Summary != earlySaveFailure:
			e.ended = true
			e.saveFailed = e.saveFailed || d.Summary == "Failed to save state"
			e.abandoned = e.abandoned || lostAnswer(d.Summary, d.Detail)
		}
	}
	return e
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
