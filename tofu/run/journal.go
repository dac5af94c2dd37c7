package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// What an apply keeps in its directory until it is settled. While it runs, these
// are raw materials from which anyone can work out its Leftover; when it ends,
// that result replaces them.
const (
	pendingDir      = "pending"
	draftFile       = "pending/draft.json"  // a record whose OpenTofu has not read the state
	recordFile      = "pending/record.json" // and one whose has
	applyOutputFile = "pending/output"
	unsavedFile     = "pending/unsaved.tfstate" // the last write, if the store refused it; empty if the disk did too
	erroredFile     = "pending/errored.tfstate" // moved here from the module's directory
	resultFile      = "pending/result.json"
	reserveFile     = "pending/reserve" // room for that
	settledDir      = "settled"
)

// record is what recovery needs to know of an apply.
type record struct {
	RunID     string
	ModuleDir string   // relative to the run's directory
	Secrets   [][]byte // to mask its output with
	Command   bool     // a user's command, whose output is not ours to read
}

// journal follows an apply while it runs. The backend's mutex guards it.
type journal struct {
	dir       *Dir
	committed bool
	unsaved   []byte // the last write, if the store refused it
	fault     error  // why
}

// begin notes that an apply is about to start.
func (d *Dir) begin(rec record) (*journal, error) {
	data, err := json.Marshal(rec)
	if err != nil {
		return nil, err
	}
	// An errored.tfstate from before is not this apply's.
	err = errors.Join(disk.RemoveTree(d.path(pendingDir)), disk.RemoveTree(d.path(rec.ModuleDir+"/"+disk.ErroredName)), os.Mkdir(d.path(pendingDir), 0o700))
	if err == nil {
		err = disk.WriteFile(d.path(draftFile), data)
	}
	if err != nil {
		return nil, fmt.Errorf("record the start of the apply: %w", err)
	}
	d.run.carrier.begin()
	return &journal{dir: d}, nil
}

// commit makes the record durable before OpenTofu first gets the state. It can
// change nothing without the state, so a draft proves that nothing was changed.
func (j *journal) commit() error {
	if j.committed {
		return nil
	}
	d := j.dir
	err := disk.Flush(d.path(draftFile))
	if err == nil {
		err = os.Rename(d.path(draftFile), d.path(recordFile))
	}
	if err == nil {
		err = disk.Flush(d.path(pendingDir), d.root)
	}
	j.committed, j.fault = err == nil, err
	return err
}

// keep holds a state that the store has not acknowledged.
func (j *journal) keep(doc []byte) {
	if len(j.unsaved) > 0 && &j.unsaved[0] == &doc[0] {
		return
	}
	j.unsaved = doc
	if err := disk.ReplaceFile(j.dir.path(unsavedFile), doc); err != nil {
		_ = disk.WriteFile(j.dir.path(unsavedFile), nil) // an empty file needs no room, and at worst the old one is gone
		j.dir.runner.o.Logger.Warn("cannot keep a copy of an unsaved state", "error", err)
	}
}

func (j *journal) drop() {
	if j.unsaved != nil {
		j.unsaved = nil
		os.Remove(j.dir.path(unsavedFile))
	}
}

// readRecord returns nil if no apply is pending, or its draft never reached the disk.
func (d *Dir) readRecord() (rec *record, committed bool, err error) {
	data, err := disk.ReadIfExists(d.path(recordFile))
	if err != nil {
		return nil, false, err
	}
	if data != nil {
		if err := json.Unmarshal(data, &rec); err != nil {
			return nil, false, fmt.Errorf("%s is damaged; look beside it for a state to rescue: %w", d.path(recordFile), err)
		}
		return rec, true, nil
	}
	data, err = disk.ReadIfExists(d.path(draftFile))
	if json.Unmarshal(data, &rec) != nil {
		rec = nil
	}
	return rec, false, err
}

// secure moves a pending apply's errored.tfstate out of the run's files.
func (d *Dir) secure() error {
	rec, _, err := d.readRecord()
	if rec == nil || disk.Exists(d.path(erroredFile)) {
		return err
	}
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return err
	}
	defer root.Close()
	errored := rec.ModuleDir + "/" + disk.ErroredName
	// Behind a link that leads out of the directory, it would be another run's.
	if _, err := root.Lstat(errored); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EIO) {
		return nil
	}
	if err := root.Rename(errored, erroredFile); err != nil {
		return fmt.Errorf("rescue the state: %w", err)
	}
	if !disk.IsRegular(d.path(erroredFile)) {
		return nil
	}
	return disk.Flush(d.path(erroredFile), d.path(pendingDir))
}
