package session

import (
	"context"
	"errors"
	"strings"
	"syscall"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/internal/words"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// ExitStatus ends a command that has already said why.
type ExitStatus int

// The statuses that the root command's help explains.
const (
	ExitFailed  ExitStatus = 1
	ExitChanges ExitStatus = 2
	ExitWaiting ExitStatus = 3
)

func (ExitStatus) Error() string { return "the command has reported its outcome" }

// finish reports a command's error and returns its exit status.
func (a *App) finish(ctx context.Context, err error) int {
	var status ExitStatus
	var faults manifest.Errors
	unwritten := a.Out.Err()
	if errors.Is(unwritten, syscall.EPIPE) { // the reader has what it wanted, as head does
		if errors.Is(err, syscall.EPIPE) {
			err = nil
		}
		unwritten = nil
	}
	if unwritten != nil && (err == nil || errors.As(err, &status)) {
		err = unwritten
	}
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		a.Complain("interrupted")
	case errors.As(err, &faults):
		a.Err.Say("%v", faults)
		a.Complain(words.Count(len(faults), "problem") + " in the manifests; nothing was stored or run")
	default:
		a.Complain(err.Error())
		if explained, ok := errors.AsType[*workspace.Error](err); ok {
			PrintSteps(a.Err, a.StepsFor(explained.Key, explained.Details))
		}
	}
	return int(ExitFailed)
}

// Complain writes an error to standard error.
func (a *App) Complain(text string) {
	a.Err.Print(a.Err.Paint(terminal.Red, "error:") + " " + words.Inert(strings.TrimRight(text, "\n")) + "\n")
}
