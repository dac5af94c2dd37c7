package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/nigari-dev/nigari/internal/bounded"
)

// EventKind tells what an [Event] reports.
type EventKind string

// The kinds of event.
const (
	EventMessage    EventKind = "message"    // anything else that OpenTofu says
	EventRefresh    EventKind = "refresh"    // a resource is being read again
	EventPlanned    EventKind = "planned"    // a change was planned
	EventStarted    EventKind = "started"    // work on a resource began
	EventProgress   EventKind = "progress"   // and goes on
	EventCompleted  EventKind = "completed"  // and succeeded
	EventFailed     EventKind = "failed"     // and failed
	EventProvision  EventKind = "provision"  // a provisioner started or ended
	EventPrinted    EventKind = "printed"    // a provisioner printed a line
	EventDiagnostic EventKind = "diagnostic" // an error or a warning
	EventSummary    EventKind = "summary"    // the counts that end a plan or an apply
)

// Event is one thing that OpenTofu reported while it ran.
type Event struct {
	Kind    EventKind
	Address string // of the resource instance, if there is one
	// Action is in OpenTofu's words: "create", "read", "delete"... For an
	// EventSummary it is "plan", "apply" or "destroy".
	Action string
	// Message is the event for people. It has several lines for a diagnostic.
	Message    string
	Printed    string        // for EventPrinted, the line alone; Message ends in it
	Elapsed    time.Duration // spent on the resource so far
	Diagnostic *Diagnostic   // set for EventDiagnostic
}

// ReadEvents calls visit for each event in the output of a command that ran with
// -json. A line that is not JSON becomes an [EventMessage], and so does one of
// over 4 MiB, of which only the headline is kept.
func ReadEvents(r io.Reader, visit func(Event)) error {
	return readMessages(r, func(m *message) {
		if e, ok := m.event(); ok {
			visit(e)
		}
	})
}

// message is one line of OpenTofu's machine-readable output. Type is empty for plain text.
type message struct {
	Level           string `json:"@level"`
	Message         string `json:"@message"`
	Type            string
	Tofu, Terraform string // its version
	Outputs         map[string]struct{ Action string }
	Diagnostic      *diagnosticJSON
	Hook, Change    subject
	Changes         struct{ Operation string }

	cut  bool // it was too long to read
	torn bool // it was not written whole
}

type subject struct {
	Resource       struct{ Addr, Resource string }
	Action, Output string
	Elapsed        float64 `json:"elapsed_seconds"`
}

// passive reports whether the subject is a data source or an ephemeral resource.
func (s subject) passive() bool {
	return strings.HasPrefix(s.Resource.Resource, "data.") || strings.HasPrefix(s.Resource.Resource, "ephemeral.")
}

// maxLine is the length of the longest line of output that is read whole.
const maxLine = 4 << 20

func readMessages(r io.Reader, visit func(*message)) error {
	return bounded.Lines(r, maxLine, func(line bounded.Line) {
		switch {
		case line.Cut:
			visit(summarise(line))
		case len(line.Text) > 0:
			visit(parseMessage(line.Text))
		}
	})
}

// headline matches the fields that open each line of OpenTofu's.
var headline = regexp.MustCompile(`^\{"@level":"\w+","@message":"(?:[^"\\]|\\.)*"`)

// summarise stands in for a line that is too long. It repeats only a field that is whole,
// since no mask would recognise the first half of a secret.
func summarise(line bounded.Line) *message {
	m := &message{Type: "log", cut: true}
	if start := headline.Find(line.Text[:4<<10]); start != nil {
		_ = json.Unmarshal(append(bytes.Clone(start), '}'), m) // at worst it has no headline
	}
	m.Message = strings.TrimSpace(fmt.Sprintf("%s (%d MiB of output are left out)", m.Message, line.Size>>20))
	return m
}

func parseMessage(line []byte) *message {
	m := new(message)
	if !bytes.HasPrefix(line, []byte(`{"@`)) {
		return &message{Message: string(line)}
	}
	// A field of an unexpected type leaves the others good. A line that was cut
	// short is not repeated: it may hold outputs or a whole state.
	if _, torn := errors.AsType[*json.SyntaxError](json.Unmarshal(line, m)); torn {
		return &message{Message: "(a line of output was cut short)", torn: true}
	}
	return m
}

func (m *message) event() (Event, bool) {
	e := Event{
		Kind: EventMessage, Message: strings.Trim(m.Message, "\n"),
		Address: m.Hook.Resource.Addr, Action: m.Hook.Action,
		Elapsed: time.Duration(m.Hook.Elapsed * float64(time.Second)),
	}
	switch m.Type {
	case "outputs", "refresh_complete", "resource_drift":
		return e, false
	case "refresh_start":
		e.Kind = EventRefresh
	case "planned_change":
		e.Kind, e.Address, e.Action = EventPlanned, m.Change.Resource.Addr, m.Change.Action
		return e, !m.Change.passive()
	case "apply_start":
		e.Kind = EventStarted
	case "apply_progress":
		e.Kind = EventProgress
	case "apply_complete":
		e.Kind = EventCompleted
	case "apply_errored":
		e.Kind = EventFailed
	case "provision_start", "provision_complete", "provision_errored":
		e.Kind = EventProvision
	case "provision_progress":
		e.Kind, e.Message, e.Printed = EventPrinted, m.Message, m.Hook.Output
	case "change_summary":
		e.Kind, e.Action = EventSummary, m.Changes.Operation
	}
	if m.Diagnostic != nil {
		d := m.Diagnostic.convert()
		e.Kind, e.Address, e.Message, e.Diagnostic = EventDiagnostic, d.Address, d.String(), &d
	}
	return e, e.Message != ""
}
