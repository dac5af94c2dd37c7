package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/nigari-dev/nigari/internal/child"
)

// Error is a command that failed. If its context had ended, it wraps the
// context's error and cause.
type Error struct {
	Command string // such as "plan"
	// ExitCode is -1 if a signal ended the process, and 0 if only its output tells of the failure.
	ExitCode int
	// Signal names the signal that ended it, such as "killed" or "interrupt".
	Signal      string
	Diagnostics []Diagnostic // the errors, without the warnings
	// Output is OpenTofu's words as it would print them, with the module's file and line.
	Output string

	causes []error
}

func (e *Error) Error() string {
	what := "failed"
	switch {
	case len(e.causes) > 0 && (e.Signal == "" || e.Signal == "interrupt"):
		what = "was interrupted"
	case e.Signal != "":
		what = "was ended by a signal (" + e.Signal + ")"
	case e.ExitCode == 0:
		what = "did not succeed, though its exit status is 0"
	case e.ExitCode != 1:
		what = fmt.Sprintf("failed with exit status %d", e.ExitCode)
	}
	if e.Output == "" {
		return "tofu " + e.Command + " " + what
	}
	return "tofu " + e.Command + " " + what + ":\n" + e.Output
}

// Unwrap returns the error and the cause of the context that interrupted the command.
func (e *Error) Unwrap() []error { return e.causes }

func newError(ctx context.Context, command string, exit error, seen *digest) error {
	ended, ok := errors.AsType[*exec.ExitError](exit)
	if !ok {
		if cause := context.Cause(ctx); cause != nil && cause != ctx.Err() { //nolint:errorlint // identity is meant
			exit = fmt.Errorf("%w: %w", exit, cause)
		}
		return fmt.Errorf("tofu %s did not start: %w", command, exit)
	}
	e := &Error{Command: command, ExitCode: ended.ExitCode()}
	if signal := child.Signal(exit); signal != nil {
		e.ExitCode, e.Signal = -1, signal.String()
	}
	return e.explain(ctx, seen)
}

// failure is the error of a command that exited with 0, but whose output does not bear that out.
func failure(ctx context.Context, command string, seen *digest) error {
	return (&Error{Command: command}).explain(ctx, seen)
}

func (e *Error) explain(ctx context.Context, seen *digest) error {
	e.Diagnostics = seen.errors
	if ctx.Err() != nil {
		e.causes = []error{ctx.Err(), context.Cause(ctx)}
	}
	var parts []string
	for _, d := range seen.errors {
		parts = append(parts, d.String())
	}
	if len(parts) == 0 || e.ExitCode != 1 {
		parts = append(parts, strings.Join(seen.text, "\n"))
	}
	e.Output = strings.TrimSpace(strings.Join(parts, "\n\n"))
	return e
}

// maxText is how many of the last lines of plain text an [Error] keeps.
const maxText = 200

var initUsage = regexp.MustCompile(`^Usage: (tofu|terraform) \[global options\] init `)

// digest is what a command's result needs from its messages.
type digest struct {
	errors  []Diagnostic
	text    []string // lines that were not events: a crash, a usage error
	planned bool     // a change was announced, or may have been
	summary string   // the operation that was last summed up
	torn    bool     // the last line was cut short
	usage   bool     // it began to explain its flags, which is all that an old init says of an unknown one
}

func (d *digest) add(m *message) {
	d.torn, d.planned = m.torn, d.planned || m.cut || m.torn
	switch {
	case m.Diagnostic != nil:
		if m.Diagnostic.Severity == "error" {
			d.errors = append(d.errors, m.Diagnostic.convert())
		}
	case m.Type == "" || m.Type == "log" && m.Level == "error":
		d.usage = d.usage || initUsage.MatchString(m.Message)
		d.text = append(d.text, m.Message)
		if len(d.text) > maxText {
			d.text = d.text[1:]
		}
	case m.Type == "planned_change":
		d.planned = d.planned || !m.Change.passive()
	case m.Type == "planned_action_invocation":
		d.planned = true
	case m.Type == "outputs":
		for _, output := range m.Outputs {
			d.planned = d.planned || output.Action != "noop"
		}
	case m.Type == "change_summary":
		d.summary = m.Changes.Operation
	}
}
