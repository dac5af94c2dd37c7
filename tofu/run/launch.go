package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/nigari-dev/nigari/internal/child"
)

// readingGrace bounds the grace period of a command that changes nothing, and so loses nothing by being killed.
const readingGrace = time.Minute

// launch runs one of OpenTofu's commands.
func (r *Run) launch(ctx context.Context, cmd *exec.Cmd, transcript *os.File) error {
	if err := r.carryInDownloads(); err != nil {
		return errors.Join(err, transcript.Close())
	}
	done, err := r.readyBackend(cmd.Args[1:])
	if err != nil {
		return errors.Join(err, transcript.Close())
	}
	defer done()
	if r.adjust != nil {
		r.adjust(cmd)
	}
	grace := r.dir.runner.o.GracePeriod
	if !r.backend.writable() {
		grace = min(grace, readingGrace)
	}
	err = child.Run(ctx, cmd, child.Options{Witness: transcript, Grace: grace, Started: r.dir.noteGroup, Sandbox: r.sandbox})
	if errors.Is(err, child.ErrOverdue) {
		// From the transcript it reaches the log in its place, after OpenTofu's last words.
		appendLine(transcript.Name(), fmt.Sprintf("OpenTofu was killed, since it had not stopped %s after its interrupt.", grace))
	}
	return err
}

// appendLine adds a line to a file, if it can.
func appendLine(path, line string) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return
	}
	defer f.Close()
	fmt.Fprintf(f, "\n%s\n", line)
}
