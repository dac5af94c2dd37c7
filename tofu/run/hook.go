package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nigari-dev/nigari/internal/bounded"
	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// quotedOfHook is how much of the end of a failed hook's output its error has.
const quotedOfHook = 2 << 10

// Hook runs shell commands in the root module's directory, with the run's environment and sandbox,
// until one fails. There "tofu" is the run's binary, which can read the state and not write it. What
// they print goes to the log, masked, under the hook's name. What they write is not kept with the
// state. If they alter a plan that is yet to be applied, that is an error, and the plan is dropped.
func (r *Run) Hook(ctx context.Context, name string, commands []string) error {
	if r.dir.run != r {
		return errClosed
	} else if len(commands) == 0 {
		return nil
	}
	before := r.planDigest()
	r.hooked = true
	defer r.carrier.disregard()()
	var err error
	for i := 0; i < len(commands) && err == nil; i++ {
		err = r.hookCommand(ctx, name, commands[i])
	}
	if r.planned && (before == "" || r.planDigest() != before) {
		r.planned, err = false, errors.Join(err, fmt.Errorf("the %s hook has altered the saved plan, so nothing was applied", name))
	}
	return r.reporter.CleanError(err)
}

// planDigest is empty if there is no plan, or it cannot be read.
func (r *Run) planDigest() string {
	if !r.planned || !disk.IsRegular(r.dir.path(planFile)) {
		return ""
	}
	plan, err := os.Open(r.dir.path(planFile))
	if err != nil {
		return ""
	}
	defer plan.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, plan); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}

func (r *Run) hookCommand(ctx context.Context, name, command string) error {
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	cmd, undo, err := r.command([]string{"sh", "-c", command})
	if err != nil {
		return err
	}
	defer undo()
	// As for OpenTofu, the output goes to a file, which a later Claim waits for.
	output, err := os.Create(r.dir.path(outputFile))
	if err != nil {
		return err
	}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "NIGARI_HOOK="+name), output, output
	r.reporter.Report(cli.Event{Kind: cli.EventPrinted, Address: name, Printed: "$ " + command, Message: name + ": $ " + command})
	failure := child.Run(ctx, cmd, child.Options{
		Witness: output, Shell: true, LeaveNone: true, Grace: min(r.dir.runner.o.GracePeriod, readingGrace), Started: r.dir.noteGroup, Sandbox: r.sandbox,
	})
	if output, err = os.Open(output.Name()); err != nil {
		return errors.Join(failure, err)
	}
	defer output.Close()
	tail := &bounded.Tail{Size: quotedOfHook}
	masked := r.mask.Writer(tail)
	err = bounded.Lines(output, 4<<20, func(line bounded.Line) {
		if !line.Cut { // no mask would recognise half of a secret
			text := string(bytes.TrimRight(line.Text, "\r\n"))
			r.reporter.Report(cli.Event{Kind: cli.EventPrinted, Address: name, Printed: text, Message: name + ": " + text})
			_, _ = io.WriteString(masked, text+"\n") // it writes to memory
		}
	})
	r.reporter.Flush()
	if err = errors.Join(err, masked.Close()); failure == nil {
		return err
	}
	first, _, _ := strings.Cut(r.mask.String(command), "\n")
	return errors.Join(fmt.Errorf("the %s hook `%.80s` failed: %w\n%s", name, first, failure, bytes.TrimSpace(tail.Bytes())), context.Cause(ctx))
}
