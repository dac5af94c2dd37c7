package run

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/report"
)

func dropRescueAdvice(failed *cli.Error) {
	for _, d := range failed.Diagnostics {
		if report.IsRescueAdvice(d) {
			failed.Output = strings.TrimSpace(strings.Replace("\n\n"+failed.Output, "\n\n"+d.String(), "", 1))
		}
	}
	failed.Diagnostics = slices.DeleteFunc(failed.Diagnostics, report.IsRescueAdvice)
}

// withFault adds to a command's error why the store refused its state. That goes among
// OpenTofu's words if there are any, since all that OpenTofu knows of it is an HTTP status.
func withFault(err, fault error) error {
	fault = fmt.Errorf("the state could not be stored: %w", fault)
	failed, ok := errors.AsType[*cli.Error](err)
	if !ok {
		return errors.Join(fault, err)
	}
	failed.Output = strings.TrimSpace(failed.Output + "\n\n" + fault.Error())
	return &report.MaskedError{Text: failed.Error(), Cause: errors.Join(fault, err)}
}
