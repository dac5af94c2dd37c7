package workspaces

import (
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/nigari-dev/nigari/internal/location"
	"github.com/nigari-dev/nigari/internal/yamlfile"
	"github.com/nigari-dev/nigari/tofu/review"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// needsStore refuses a flag that deals in plans' IDs.
func (a *commands) needsStore(flag string) error {
	return fmt.Errorf("%s needs a store, whose key a plan's ID is made with, and there is none at %s\n"+
		"Name yours with --store, or create it by applying a Namespace or any other manifest", flag, location.Shown(a.Settings.Store))
}

// writePlans is plan --out.
func (a *commands) writePlans(path string, report workspace.Report) error {
	data, err := review.EncodePlans(report)
	if err == nil {
		err = os.WriteFile(path, data, 0o666) //nolint:gosec // it holds no secret
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	var provisional []string
	for _, r := range report {
		if r.Provisional {
			provisional = append(provisional, a.Name(r.Key))
		}
	}
	if provisional != nil {
		a.Warn(path + " approves no provisional plan, so any change will wait in: " + several(provisional))
	}
	return nil
}

// readPlans is apply --approve.
func readPlans(path string) (*review.Plans, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("--approve: %w", err)
	}
	defer f.Close()
	data, err := yamlfile.Read(f)
	if err != nil {
		return nil, fmt.Errorf("--approve: %w", err)
	}
	plans, err := review.ParsePlans(data)
	if err != nil {
		return nil, fmt.Errorf("--approve %s: %w", path, err)
	}
	return plans, nil
}

// warnUnused names the approved plans that an apply found no cause to make.
func (a *commands) warnUnused(plans *review.Plans, report workspace.Report) {
	unused := maps.Clone(plans.Approvals)
	for _, r := range report {
		if r.Outcome != workspace.Unchanged {
			delete(unused, r.Key)
		}
	}
	var names []string
	for key := range unused {
		names = append(names, a.Name(key))
	}
	slices.Sort(names)
	if names != nil {
		a.Warn("approved, and not run: " + several(names) + "; either that was applied already, or plan was given other files or flags")
	}
}
