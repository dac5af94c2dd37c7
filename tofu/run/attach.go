package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/tofu/broker"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
	"github.com/nigari-dev/nigari/tofu/run/internal/tuning"
)

// purpose is what a command needs its providers for.
type purpose int

const (
	planning purpose = iota
	showing
	applying
)

// brokered is the providers that the broker runs for a command. They are not in the
// command's process group, so they need an interrupt of their own.
type brokered struct {
	*broker.Session
	interrupted chan<- struct{}
}

func (b *brokered) interrupt() { close(b.interrupted) }

// attached runs a command with providers from the broker, where that changes nothing but its speed.
// They start with the environment of the moment. Only one that takes no configuration outlasts its plan.
func (r *Run) attached(ctx context.Context, why purpose, command func() error) error {
	runner := r.dir.runner
	if !r.mayBroker(why) {
		r.takeKept(false)
		return command()
	}
	commands, config, interrupt := int(runner.busy.Add(1)), r.survey(), make(chan struct{})
	defer runner.busy.Add(-1)
	o, locked, open := r.brokerOptions(commands, config, interrupt), r.Providers(), runner.broker.Proxy
	o.Record = why == planning && r.spec.Record
	if why == planning {
		r.uses = o.Uses
	}
	o.Uses = r.uses // a saved plan holds its own configuration, whatever a hook has done to the files since
	if why == applying {
		// An apply must outlast this process, so it connects to its providers itself, and cannot have two configurations at one address.
		open, o.Packages = runner.broker.Direct, slices.DeleteFunc(o.Packages, func(p broker.Package) bool { return !r.single[p.Address] })
	}
	s := r.takeKept(why != planning)
	resumed := s != nil
	if !resumed {
		s = &brokered{open(ctx, o), interrupt}
	} else if why == applying {
		s.Promote(ctx)
	}
	planned := why == planning || why == showing && resumed
	for address, reason := range s.Declined() {
		runner.o.Logger.Debug("leaving a provider to OpenTofu", "provider", address, "reason", r.Mask(reason.Error()))
	}
	if why == planning {
		s.Warm()
		r.recorded = s.Session
	}
	light := s.Light() && len(o.Packages) == len(locked)
	r.adjust = func(cmd *exec.Cmd) {
		s.Attach(cmd)
		switch {
		case why == showing && len(r.backend.current()) >= tuning.LargeState:
			cmd.Env = slices.Concat(tuning.Thrift(), cmd.Env)
		case light:
			cmd.Env = slices.Concat(o.Tuning, cmd.Env)
		}
	}
	stop := context.AfterFunc(ctx, s.interrupt)
	err := command()
	undisturbed := stop()
	r.adjust = nil

	if why == planning {
		r.single = map[string]bool{}
		for _, p := range o.Packages {
			n, counted := s.Configurations(p.Address)
			r.single[p.Address] = counted && n <= 1
		}
	}
	if planned && err == nil && undisturbed && s.Trim() {
		r.keep(s)
		return nil
	}
	if crash := s.Close(); crash != nil && err != nil {
		r.reporter.Report(cli.Event{Kind: cli.EventMessage, Message: crash.Error()})
		return errors.Join(err, crash)
	}
	return err
}

// brokerOptions are for the providers of one of so many commands.
func (r *Run) brokerOptions(commands int, config func() tuning.Survey, interrupt <-chan struct{}) broker.Options {
	grace := r.dir.runner.o.GracePeriod
	o := broker.Options{
		Packages: r.packages(r.Providers()), Dir: r.moduleDir, Env: r.tofu.Env, Sockets: r.sockets, Scope: r.schemaScope(),
		Uses: r.mayUse(config), Interrupt: interrupt, GracePeriod: grace,
	}
	if tuning.Small(config(), len(r.backend.current())) {
		o.Tuning = tuning.ForSmall(commands)
	}
	if r.sandbox != nil {
		o.Sandbox = func(ctx context.Context, cmd *exec.Cmd, tether *os.File) error {
			return child.Run(ctx, cmd, child.Options{Sandbox: r.sandbox, Tether: tether, Interrupt: interrupt, Grace: grace})
		}
	}
	return o
}

// packages returns the providers that lie outside the run, where it cannot change them.
func (r *Run) packages(locked []ProviderVersion) []broker.Package {
	var packages []broker.Package
	for _, v := range locked {
		dir, ok := r.setup.Packages[filepath.Join(v.Address, v.Version, initcache.Platform)]
		if !ok {
			continue
		}
		var constraints []string
		for _, required := range r.spec.Module.Declared.Providers {
			if required.Constraints != "" && generate.SameSource(required.Source, v.Address) {
				constraints = append(constraints, required.Constraints)
			}
		}
		packages = append(packages, broker.Package{
			Address: v.Address, Version: v.Version, Hashes: v.Hashes, Constraints: strings.Join(constraints, ","), Dir: dir,
		})
	}
	return packages
}

// schemaScope covers what a provider can see: some change their schema by a variable, or by a file.
func (r *Run) schemaScope() string {
	if r.spec.Module.Digest == "" {
		return ""
	}
	env, _ := providersEnv(r.spec.Providers) // Start has accepted it
	return disk.HashOf(r.dir.tenant, r.spec.Module.Digest, r.spec.Module.Dir, env, slices.Sorted(maps.Keys(r.spec.Credentials)))
}
