package tofu

import (
	"errors"
	"strings"
)

var (
	// ErrNotFound means that the object does not exist, or no longer does.
	ErrNotFound = errors.New("the object does not exist")

	// ErrUnknownType means that the provider has no type or function of that name.
	ErrUnknownType = errors.New("unknown type")

	// ErrNewerSchema means that a later version of the provider wrote the object.
	ErrNewerSchema = errors.New("a newer provider wrote the object")

	// ErrClosed means that the provider was closed before the call, which did nothing.
	ErrClosed = errors.New("the provider is closed")
)

// Step is the part of a call's work that failed.
type Step string

// Only StepApply can have changed an object.
const (
	StepSchema    Step = "describe"
	StepConform   Step = "conform" // the value does not fit the schema; the provider never saw it
	StepValidate  Step = "validate"
	StepConfigure Step = "configure"
	StepUpgrade   Step = "upgrade"
	StepRead      Step = "read" // an object or a data source
	StepPlan      Step = "plan"
	StepApply     Step = "apply"
	StepImport    Step = "import"
	StepOpen      Step = "open"
	StepRenew     Step = "renew"
	StepClose     Step = "close"
	StepCall      Step = "call"
)

// Error is a refusal by the provider or by its schema, or an answer that breaks the protocol.
type Error struct {
	Step        Step
	Type        string       // the name of the type or function, if there is one
	Diagnostics []Diagnostic // at least one, and no warnings
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Diagnostics))
	for i, d := range e.Diagnostics {
		lines[i] = d.String()
	}
	return describe(e.Step, e.Type) + ": " + strings.Join(lines, "\n")
}

func describe(step Step, name string) string {
	switch {
	case step == StepConform && name == "":
		return "configuration"
	case step == StepConform:
		return name
	case name == "":
		name = "provider"
	}
	return string(step) + " " + name
}

// ExitError says that the provider's process crashed, was killed, or was closed during the call.
type ExitError struct {
	// Step is what it was doing, and is empty if it had ended before the call. After
	// StepApply it is not known what was changed; otherwise nothing was.
	Step Step

	Provider  string // the program's file name
	Status    string // such as "exit status 2" or "signal: killed"
	LastWords string // up to 8 KiB: its panic, or else the last that it printed, less routine logs
}

func (e *ExitError) Error() string {
	return strings.TrimSpace(e.Provider + " ended (" + e.Status + ")\n" + e.LastWords)
}

// ReplaceError is [Provider.Update]'s refusal to delete an object and create another.
// [Provider.Apply] does that, given the plan.
type ReplaceError struct{ Plan *Plan }

func (e *ReplaceError) Error() string {
	if len(e.Plan.ReplacePaths) == 0 {
		return e.Plan.Type + " is tainted and must be replaced"
	}
	names := make([]string, len(e.Plan.ReplacePaths))
	for i, path := range e.Plan.ReplacePaths {
		names[i] = FormatPath(path)
	}
	return e.Plan.Type + " must be replaced to change " + strings.Join(names, ", ")
}
