package provider

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// purpose is why a run is waited for.
type purpose int

const (
	creating purpose = iota
	updating
	deleting
)

const (
	defaultJobTimeout   = 30 * time.Minute
	defaultPollInterval = 100 * time.Millisecond
)

type patience struct{ timeout, interval time.Duration }

func (c *connection) patienceOf(a attributes) (patience, error) {
	timeout, timeoutErr := a.duration("job_timeout", c.jobTimeout)
	interval, intervalErr := a.duration("job_poll_interval", defaultPollInterval)
	return patience{timeout, interval}, cmp.Or(timeoutErr, intervalErr)
}

func (a attributes) duration(name string, unset time.Duration) (time.Duration, error) {
	if a.text(name) == "" {
		return unset, nil
	}
	d, err := time.ParseDuration(a.text(name))
	if err != nil || d <= 0 {
		return unset, fmt.Errorf(`%s must be a length of time above zero, such as "90s" or "1h"`, name)
	}
	return d, nil
}

// whyTheWaitEnded takes the context that the timeout was added to.
func whyTheWaitEnded(ctx context.Context, timeout time.Duration) string {
	if ctx.Err() != nil {
		return "The wait was interrupted"
	}
	return "The job_timeout of " + manifest.Duration(timeout).String() + " has passed"
}

// await waits for the run of the Workspace with those attributes, reports how it ended, and
// returns the value of ready.
func (c *connection) await(ctx context.Context, operation string, a attributes, why purpose, diags *diag.Diagnostics) cty.Value {
	key := a.key()
	p, _ := c.patienceOf(a) // the plan has checked it
	waiting, stop := context.WithTimeout(ctx, p.timeout)
	defer stop()
	report, err := c.api.Wait(waiting, operation, client.WaitOptions{PollInterval: p.interval})

	follow := fmt.Sprintf("`nigari logs %s %s -n %s --follow` shows it.", key.Name, operation, key.Namespace)
	if why == creating {
		follow += " The resource is now tainted; if the run succeeds, `tofu untaint` keeps it from being replaced."
	}
	i := slices.IndexFunc(report, func(r workspace.Result) bool { return r.Key == key })
	switch {
	case err != nil && waiting.Err() != nil:
		diags.AddError("The run has not ended yet", fmt.Sprintf("%s. The run of %s goes on: %s", whyTheWaitEnded(ctx, p.timeout), key, follow))
	case err != nil:
		summary, detail := c.explain(err)
		diags.AddError(summary, c.scrub(fmt.Sprintf("Cannot follow the run of %s. %s\n\nThe run goes on: %s", key, detail, follow)))
	case i < 0:
		diags.AddError("The run's result is missing", fmt.Sprintf("The server did not say how the run of %s ended. %s", key, follow))
	default:
		return c.conclude(report[i], why, diags)
	}
	return cty.False
}

func (c *connection) conclude(r workspace.Result, why purpose, diags *diag.Diagnostics) cty.Value {
	for _, warning := range r.Warnings {
		diags.AddWarning("Warning from "+r.Key.String(), c.scrub(sentence(warning)))
	}
	// An error would taint a new Workspace, and the next apply would replace it.
	waits := diags.AddError
	if why == creating {
		waits = diags.AddWarning
	}
	said := "\n\n" + verbatim(c.scrub(cmp.Or(r.Message, string(r.Outcome))))
	switch r.Outcome {
	case workspace.Applied, workspace.NoChanges, workspace.Unchanged, workspace.Deleted:
		return cty.True
	case workspace.Suspended:
		if why != deleting {
			diags.AddWarning("The Workspace is suspended", fmt.Sprintf("%s is stored, and will run when it is resumed.", r.Key))
			return cty.NullVal(cty.Bool)
		}
	case workspace.Waiting:
		if r.Plan == nil || r.Reason != manifest.ReasonAwaitingApproval && r.Reason != manifest.ReasonPlanChangedSinceApproval {
			waits("The run waits", fmt.Sprintf("%s is stored, but cannot run yet. Apply again when this is settled; nothing will be replaced.%s", r.Key, said))
			return cty.False
		}
		waits("The run waits for approval", fmt.Sprintf("Plan %[3]s of %[1]s//%[2]s (%[4]d to add, %[5]d to change, %[6]d to destroy) is not applied yet. "+
			"Someone who may approve it can run:\n\n  nigari show %[2]s -n %[1]s\n  nigari approve %[2]s %[3]s -n %[1]s\n\nThen apply again; nothing will be replaced.",
			r.Key.Namespace, r.Key.Name, r.Plan.ID, r.Plan.Add, r.Plan.Change, r.Plan.Destroy))
		return cty.False
	}
	diags.AddError("The run failed", fmt.Sprintf("The run of %s ended with %s:%s", r.Key, cmp.Or(string(r.Reason), string(r.Outcome)), said))
	return cty.False
}
