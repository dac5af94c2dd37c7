package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/term"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/environ"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// Exec runs a user's command in the root module's directory, with the run's
// variables and providers and a state that it may write. There, "tofu" is the
// run's binary. What the command prints is not masked. If it fails, the error
// wraps an [*exec.ExitError].
//
// Like [Run.Apply], it leaves a [Leftover], and the end of ctx interrupts it once.
// But if stdin is a terminal and the run is not isolated, the person there is in
// charge: the command shares the terminal's Ctrl-C, and gets no signal from here.
func (r *Run) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) error {
	return r.supervise(ctx, true, func() (ending, error) {
		r.planned = false
		r.takeKept(false)
		cmd, undo, err := r.command(argv)
		if err != nil {
			return exited, err
		}
		defer undo()
		finish, err := r.dir.connect(cmd, stdin, stdout, stderr)
		defer finish()
		if err != nil {
			return exited, err
		}

		// The command inherits this file, so that a later Claim waits for it.
		held, err := os.Create(r.dir.path(applyOutputFile))
		if err != nil {
			return exited, err
		}
		defer held.Close()
		if runtime.GOOS != "windows" {
			cmd.ExtraFiles = []*os.File{held}
		}

		if f, ok := stdin.(*os.File); !ok || r.sandbox != nil || !term.IsTerminal(int(f.Fd())) {
			err = child.Run(ctx, cmd, child.Options{
				Witness: held, Shell: true, Grace: r.dir.runner.o.GracePeriod, Started: r.dir.noteGroup, Sandbox: r.sandbox,
			})
		} else if err = child.Hold(held); err == nil {
			err = cmd.Run()
		}
		if err == nil {
			return exited, nil
		}
		err = errors.Join(fmt.Errorf("%s: %w", argv[0], err), context.Cause(ctx))
		switch state := cmd.ProcessState; {
		case errors.Is(err, child.ErrOverdue):
			return killed, err
		case child.Signal(err) == os.Interrupt:
			return interrupted, err
		case state != nil && (child.Signal(err) != nil || state.ExitCode() == 137): // a shell's word for a killed command
			return killed, err
		}
		return exited, err
	})
}

// command prepares the directory for a user's command, until undo is called.
func (r *Run) command(argv []string) (cmd *exec.Cmd, undo func(), err error) {
	if len(argv) == 0 {
		return nil, nil, errors.New("there is no command to run")
	}
	bin := r.dir.path(binDir)
	env := append(slices.Clip(r.tofu.Env), "PATH="+bin+string(filepath.ListSeparator)+environ.Get(r.tofu.Env, "PATH"))
	if alias := filepath.Join(bin, "tofu"); runtime.GOOS != "windows" && !disk.Exists(alias) {
		if err := disk.Link(r.tofu.Binary, alias); err != nil {
			return nil, nil, err
		}
	}
	var tofuArgs []string
	program := argv[0]
	switch {
	case program == "tofu":
		program, tofuArgs = r.tofu.Binary, argv[1:]
	case filepath.Base(program) == program && r.sandbox == nil: // a sandbox looks among its own files
		if program, err = child.LookPath(program, env); err != nil {
			return nil, nil, err
		}
	}

	// No flag reaches every command, but every command reads an automatic variable file.
	withdraw, err := r.offerVariables()
	if err := errors.Join(err, r.files.SetImports(true)); err != nil {
		return nil, nil, err
	}
	done, err := r.readyBackend(tofuArgs)
	if err != nil {
		return nil, nil, err
	}
	cmd = &exec.Cmd{Path: program, Args: append([]string{program}, argv[1:]...), Dir: r.moduleDir, Env: env}
	return cmd, func() {
		done()
		withdraw()
	}, nil
}
