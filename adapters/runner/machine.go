package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/nigari-dev/nigari"
)

// machineFlags say how a long-lived process keeps its runs.
type machineFlags struct {
	expose      []string
	noIsolation bool
	lease       time.Duration
	spareSlots  int
}

func (f *machineFlags) declare(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.expose, "expose", nil, "a `PATH` that isolated runs may read, beside the system's tools; repeatable")
	flags.BoolVar(&f.noIsolation, "no-isolation", false, "let runs see all that this process can, the store and other namespaces' runs included")
	flags.DurationVar(&f.lease, "lease", time.Minute, "how long a run's lock outlasts this process, if it dies")
	flags.IntVar(&f.spareSlots, "spare-slots", 4, "allow `N` runs beyond --parallelism, each for a namespace that has no other")
}

// configure checks the flags and sets them in o. Runs cannot read the files named in secrets.
func (f *machineFlags) configure(ctx context.Context, o *nigari.Options, secrets ...string) error {
	if f.lease < 2*time.Second {
		return errors.New("--lease must be at least 2s")
	}
	if f.spareSlots < 0 {
		return errors.New("--spare-slots must be at least 0")
	}
	o.SpareSlots = f.spareSlots
	o.Pools, o.Lease = slices.Compact(slices.Sorted(slices.Values(o.Pools))), f.lease
	o.Isolate, o.Expose = !f.noIsolation, f.expose
	o.Hide = slices.DeleteFunc(secrets, func(path string) bool { return path == "" })
	if o.Isolate {
		if err := nigari.CheckIsolation(ctx, o.Env); err != nil {
			return fmt.Errorf("%w\nIf all who write manifests may be trusted with the store, --no-isolation goes without", err)
		}
	}
	return nil
}
