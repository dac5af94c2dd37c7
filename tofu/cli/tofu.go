// Package cli runs the OpenTofu binary in a directory and reads its plans.
//
// Every number in a plan keeps its digits. Cancelling a command sends one
// interrupt to it and all that it started, and waits, so that OpenTofu saves its state; the
// death of this process does the same, except on Windows.
//
// OpenTofu from 1.6 and Terraform from 1.5 work: each is given the flags that it takes. Since a
// wrapper may change the exit status, a plan or an apply has succeeded only if it also said so.
//
// Nothing here is masked but a plan's diff: events and errors are as OpenTofu gave them.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/nigari-dev/nigari/outputs"
)

// Tofu runs commands in one directory, one at a time.
type Tofu struct {
	// Binary is a path, or a name to find in Env's PATH. The default is "tofu".
	Binary string
	// Dir holds the root module. The default is the current directory.
	Dir string
	// Env is the whole environment, such as [os.Environ]. Mind that
	// TF_CLI_ARGS and its like change what a command does.
	Env []string
	// VarFiles are variable files, absolute or relative to Dir. A later one
	// wins, and all win over the module's own.
	VarFiles []string
	// OnEvent, if set, is told each event in order, before the command returns.
	OnEvent func(Event)
	// Launch, if set, starts each process and waits for it, as a sandbox must. It
	// takes over the promise of one interrupt, and closes the transcript.
	Launch func(ctx context.Context, cmd *exec.Cmd, transcript *os.File) error
	// Transcript is the file that each command writes to, replacing it; see
	// [ReadEvents]. The default is a temporary file. It is never a pipe, which
	// would end OpenTofu, with its state unsaved, if this process died.
	Transcript string

	release Release // once the binary has told it
}

// InitOptions are the options of [Tofu.Init].
type InitOptions struct {
	// Upgrade takes the newest providers and modules that the constraints allow.
	Upgrade bool
}

// Init installs the module's providers and child modules, and sets up its backend.
func (t *Tofu) Init(ctx context.Context, o InitOptions) error {
	args := t.arguments("init")
	if o.Upgrade {
		args = append(args, "-upgrade")
	}
	seen, err := t.run(ctx, args, nil)
	if !seen.usage {
		return err
	}
	// -json came with OpenTofu 1.7 and Terraform 1.9, so every release that is too old ends up here.
	release, err := t.Release(ctx)
	if err == nil {
		err = release.Check()
	}
	if err == nil {
		_, err = t.run(ctx, slices.DeleteFunc(args, func(arg string) bool { return arg == "-json" }), nil)
	}
	return err
}

// PlanOptions are the options of [Tofu.Plan].
type PlanOptions struct {
	// Destroy plans to delete everything.
	Destroy bool
	// Targets limits the plan to these addresses and what they depend on.
	Targets []string
	// Replace plans to replace these instances.
	Replace []string
}

// Plan saves a plan in file, which holds variables and state in the clear.
//
// If it reports empty, the plan changes nothing and [Tofu.Show] would return no
// changes. The reverse does not hold: a plan may do no more than read a data source.
func (t *Tofu) Plan(ctx context.Context, file string, o PlanOptions) (empty bool, err error) {
	seen, err := t.run(ctx, append(t.arguments("plan"), o.arguments(file)...), nil)
	return planOutcome(ctx, seen, err)
}

// PlanRendered is [Tofu.Plan], and also returns the plan as OpenTofu renders it for people: for
// [Plan.Rendered]. That is empty if it is over 32 MiB, or has a line of over 4 MiB. The
// transcript is then not JSON, and no [EventPlanned] is reported.
func (t *Tofu) PlanRendered(ctx context.Context, file string, o PlanOptions) (rendered string, empty bool, err error) {
	args := slices.Concat([]string{"plan", "-input=false"}, t.varFlags(), o.arguments(file))
	if t.release.Since("1.9", "") {
		args = append(args, "-consolidate-warnings=false")
	}
	var text textReader
	seen, err := t.runReading(ctx, args, func(r io.Reader, visit func(*message)) error {
		text.visit = visit
		return text.read(r)
	}, nil)
	seen.planned = !text.noChanges
	empty, err = planOutcome(ctx, seen, err)
	return text.text(), empty, err
}

func (o PlanOptions) arguments(file string) []string {
	args := []string{"-detailed-exitcode", "-out=" + file}
	if o.Destroy {
		args = append(args, "-destroy")
	}
	for _, address := range o.Targets {
		args = append(args, "-target="+address)
	}
	for _, address := range o.Replace {
		args = append(args, "-replace="+address)
	}
	return args
}

func planOutcome(ctx context.Context, seen *digest, err error) (empty bool, _ error) {
	// A crash exits 2 as well, but before the summary.
	if failed, ok := errors.AsType[*Error](err); ok && failed.ExitCode == 2 && seen.summary == "plan" {
		return false, nil
	}
	if err == nil && seen.summary != "plan" {
		err = failure(ctx, "plan", seen)
	}
	return err == nil && !seen.planned, err
}

// Show reads a saved plan.
func (t *Tofu) Show(ctx context.Context, file string) (*Plan, error) {
	var plan *Plan
	err := t.query(ctx, "show", []string{positional(file)}, func(f *os.File) error {
		data, err := readWhole(f)
		if err == nil {
			plan, err = ParsePlan(data)
		}
		if err == nil && t.release.Version != "" { // a version manager may have switched it
			t.release.Version = cmp.Or(plan.version, t.release.Version)
		}
		return err
	})
	return plan, err
}

// readWhole takes no more memory than the file's size. A plan holds the state four times over.
func readWhole(f *os.File) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

// Apply applies a saved plan.
//
// OpenTofu before 1.11 and Terraform before 1.10 take no VarFiles here. The plan holds their
// values, but a variable that configures encryption must then be in an automatic variable file.
func (t *Tofu) Apply(ctx context.Context, file string) error {
	args := slices.Concat([]string{"apply"}, unattended())
	if len(t.VarFiles) > 0 {
		release, err := t.Release(ctx)
		if err != nil {
			return err
		}
		if release.Since("1.11", "1.10") { // a plan does not hold ephemeral variables
			args = t.arguments("apply")
		}
	}
	return t.change(ctx, append(args, positional(file)))
}

// change runs a command that applies a plan.
func (t *Tofu) change(ctx context.Context, args []string) error {
	seen, err := t.run(ctx, args, nil)
	// A full disk cuts the output short, whatever comes of the command.
	if err == nil && seen.summary != "apply" && seen.summary != "destroy" && !seen.torn {
		return failure(ctx, args[0], seen)
	}
	return err
}

// Destroy deletes everything in the state, without asking. To see first what
// would go, use [Tofu.Plan] and [Tofu.Apply].
func (t *Tofu) Destroy(ctx context.Context) error {
	return t.change(ctx, append(t.arguments("destroy"), "-auto-approve"))
}

// Output returns the root module's outputs, sensitive ones included.
func (t *Tofu) Output(ctx context.Context) (outputs.Set, error) {
	var set outputs.Set
	err := t.query(ctx, "output", nil, func(f *os.File) (err error) {
		set, err = outputs.FromJSON(f)
		return err
	})
	return set, err
}

// Version returns the binary's version, such as "1.11.5".
func (t *Tofu) Version(ctx context.Context) (string, error) {
	var answer struct {
		Version string `json:"terraform_version"`
	}
	_, err := t.run(ctx, []string{"version", "-json"}, func(f *os.File) error {
		if json.NewDecoder(f).Decode(&answer) != nil || answer.Version == "" {
			return fmt.Errorf("%s is not OpenTofu: it prints no version", t.Binary)
		}
		return nil
	})
	return answer.Version, err
}

func (t *Tofu) arguments(command string) []string {
	return slices.Concat([]string{command}, unattended(), t.varFlags())
}

func unattended() []string { return []string{"-json", "-no-color", "-input=false"} }

func (t *Tofu) varFlags() []string {
	var flags []string
	for _, file := range t.VarFiles {
		flags = append(flags, "-var-file="+file)
	}
	return flags
}

// query runs a command that prints one document. From 1.8 OpenTofu needs the variables
// for it, since they can name a module or a key; earlier releases and Terraform refuse them.
func (t *Tofu) query(ctx context.Context, command string, args []string, read func(*os.File) error) error {
	flags := []string{command, "-json", "-no-color"}
	if len(t.VarFiles) > 0 && (t.release.Version == "" || t.release.Since("1.8", "")) {
		_, err := t.run(ctx, slices.Concat(flags, t.varFlags(), args), read)
		if err == nil || !strings.Contains(strings.Join(strings.Fields(err.Error()), " "), "not defined: -var-file") {
			return err
		}
	}
	_, err := t.run(ctx, slices.Concat(flags, args), read)
	return err
}

// positional keeps a file's name from being read as a flag.
func positional(file string) string {
	if strings.HasPrefix(file, "-") {
		return "./" + file
	}
	return file
}
