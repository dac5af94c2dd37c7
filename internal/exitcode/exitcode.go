// Package exitcode tells a command's own failure from a failure to run it or to keep its state.
package exitcode

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
)

// Of returns the status that a shell would report for an error of workspace.Engine.Exec, and
// the error again if it is more than the command's exit.
func Of(err error) (status int, rest error) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	status = exit.ExitCode()
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status = 128 + int(wait.Signal())
	}
	if onlyExit(err) {
		return status, nil
	}
	return status, err
}

func onlyExit(err error) bool {
	switch err := err.(type) { //nolint:errorlint // this is the walk of the tree
	case *exec.ExitError:
		return true
	case interface{ Unwrap() error }:
		return onlyExit(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, each := range err.Unwrap() {
			if !onlyExit(each) {
				return false
			}
		}
		return true
	}
	return errors.Is(err, context.Canceled)
}
