package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/internal/statescan"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/evidence"
	"github.com/nigari-dev/nigari/tofu/run/internal/report"
)

// ErrUnsettled refuses an apply in a directory that still has a [Leftover].
var ErrUnsettled = errors.New("the outcome of an earlier apply in this directory is not settled")

// Leftover is the outcome of an apply that its caller has not yet recorded.
type Leftover struct {
	RunID string
	// State is the newest state that the store never acknowledged, or nil.
	// The store may hold it all the same.
	State []byte
	// Files is the archive of what the module wrote, if the store may not have it; or else nil.
	// It goes with State, or without one with the state that is stored.
	Files []byte
	// InMemory tells that the disk would not take State, which is lost with this value unless
	// the caller stores it. Until the directory is released, [Dir.Leftover] tries the disk again.
	InMemory bool `json:"-"`
	// Complete tells that the store and State together record all that the apply
	// did. It is false if OpenTofu or a provider was killed, and when in doubt.
	Complete bool
	// Log is the apply's output, masked, or the last 2 MiB of it.
	Log []byte
}

// Leftover returns what the last [Run.Apply] or [Run.Exec] here left, whether its
// supervisor lived or not, or nil if that was settled. Unless it is InMemory, it stays on
// disk, whatever else runs here, until [Dir.Settle].
func (d *Dir) Leftover() (*Leftover, error) {
	if d.claim == nil {
		return nil, errReleased
	}
	if d.leftover != nil {
		if d.leftover.InMemory {
			d.leftover.InMemory = d.writeResult(d.leftover) != nil
		}
		return d.leftover, nil
	}
	data, err := disk.ReadIfExists(d.path(resultFile))
	if err != nil {
		return nil, err
	}
	if data != nil {
		left := new(Leftover)
		if err := json.Unmarshal(data, left); err != nil {
			return nil, fmt.Errorf("%s is damaged, and may hold a state: %w", d.path(resultFile), err)
		}
		d.leftover = left
		return left, nil
	}

	rec, committed, err := d.readRecord()
	if rec == nil {
		return nil, err
	}
	left, e, err := d.gather(*rec, nil)
	if err == nil {
		left.Log, err = d.replay(*rec, left.State)
	}
	if err != nil {
		return nil, err
	}
	left.Complete = !committed || !rec.Command && e.ProvesComplete()
	d.conclude(left)
	return left, nil
}

// Settle forgets the leftover. Call it once its state is stored and its outcome recorded.
func (d *Dir) Settle() error {
	if d.claim == nil {
		return errReleased
	}
	// One rename, so that no crash can leave half of it to be misread.
	err := disk.RemoveTree(d.path(settledDir))
	if err == nil {
		err = os.Rename(d.path(pendingDir), d.path(settledDir))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("settle the apply: %w", err)
	}
	d.leftover = nil
	if err != nil {
		return nil //nolint:nilerr // nothing was pending
	}
	return errors.Join(disk.Flush(d.root), disk.RemoveTree(d.path(settledDir)))
}

// gather works out all of a Leftover but Complete and Log from a pending apply's files.
// unsaved is the refused write, if its supervisor is here to tell.
func (d *Dir) gather(rec record, unsaved []byte) (*Leftover, evidence.Evidence, error) {
	if err := d.secure(); err != nil {
		return nil, evidence.Evidence{}, err
	}
	var e evidence.Evidence
	err := d.readOutput(func(output *os.File) (err error) {
		e, err = evidence.Examine(output)
		return err
	})
	inMemory := unsaved != nil
	if err == nil && !inMemory {
		unsaved, err = disk.ReadIfExists(d.path(unsavedFile))
	}
	var errored []byte
	if err == nil && disk.IsRegular(d.path(erroredFile)) {
		errored, err = disk.ReadFile(os.OpenFile, d.path(erroredFile), disk.MaxState)
	}
	if err != nil {
		return nil, evidence.Evidence{}, err
	}

	lost := unsaved != nil && len(unsaved) == 0
	if lost {
		unsaved = nil
	}
	e.SaveFailed = e.SaveFailed || lost || disk.Exists(d.path(erroredFile))
	if !statescan.IsState(errored) {
		errored = e.Dump
	}
	left := &Leftover{RunID: rec.RunID, State: unsaved, InMemory: inMemory && !d.hasUnsaved()}
	e.Rescued = statescan.IsState(errored)
	if e.Rescued && statescan.Scan(errored).Serial >= statescan.Scan(unsaved).Serial {
		left.State, left.InMemory = statescan.Storable(errored), false
	}
	left.Files = d.leftFiles(rec, left.State != nil)
	return left, e, nil
}

// readOutput calls read with a pending apply's output, if there is any.
func (d *Dir) readOutput(read func(*os.File) error) error {
	output, err := os.Open(d.path(applyOutputFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer output.Close()
	return read(output)
}

// replay makes the log of an apply whose supervisor died. It starts at the beginning, however
// little of that is kept, since a secret that is cut in two would not be recognised.
func (d *Dir) replay(rec record, state []byte) ([]byte, error) {
	m := mask.New(statescan.Scan(state).SensitiveTexts()...)
	for _, secret := range rec.Secrets {
		m.Add(string(secret))
	}
	reporter := report.New(m, nil, nil)
	log := reporter.Record()
	err := d.readOutput(func(output *os.File) error { return cli.ReadEvents(output, reporter.Report) })
	reporter.Flush()
	return log(), err
}

// hasUnsaved reports whether the disk took the last write that the store refused.
func (d *Dir) hasUnsaved() bool {
	info, err := os.Stat(d.path(unsavedFile))
	return err == nil && info.Size() > 0
}

// conclude makes a result the directory's leftover. If it cannot be written, the files that it
// was made from stay, and lead to the same state unless that is in memory alone.
func (d *Dir) conclude(left *Leftover) {
	d.leftover = left
	if err := d.writeResult(left); err != nil {
		d.runner.o.Logger.Warn("cannot record the outcome of an apply", "dir", d.root, "error", err)
		return
	}
	left.InMemory = false
}

// writeResult puts a result in place of the files that it was made from.
func (d *Dir) writeResult(left *Leftover) error {
	write := func(left Leftover) error {
		data, err := json.Marshal(left)
		if err != nil {
			return err
		}
		return d.fillReserve(d.path(resultFile), data)
	}
	err := write(*left)
	if err != nil && len(left.Log)+len(left.Files) > 0 { // the state may fit without them
		err = write(Leftover{RunID: left.RunID, State: left.State, Complete: left.Complete})
	}
	if err != nil {
		return err
	}
	for _, file := range []string{draftFile, recordFile, applyOutputFile, unsavedFile, erroredFile} {
		os.RemoveAll(d.path(file))
	}
	return nil
}
