package run

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"

	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/replayable"
)

// seed stands for all that OpenTofu itself makes a plan from. The environment is not among that: it
// reaches the plan only through the providers' answers.
func (r *Run) seed() []byte {
	s := r.spec
	versions := map[string]string{}
	for _, p := range r.Providers() {
		versions[p.Address] = p.Version
	}
	return []byte(disk.HashOf(s.Module.Digest, s.Module.Dir, s.FormerDir, r.setup.ModulesDigest, r.setup.Release, versions,
		sha256.Sum256(r.files.Content()), sha256.Sum256(s.Files), sha256.Sum256(r.backend.current())))
}

// Recording returns what [Run.Replay] needs to repeat the last plan, which must have been whole, found no
// change, and followed [Spec.Record]. Its error says, for people, why the plan cannot be replayed.
func (r *Run) Recording() ([]byte, error) {
	if err := r.mayReplay(); err != nil {
		return nil, err
	} else if r.recorded == nil {
		return nil, errors.New("its plan was not recorded")
	}
	tree, err := os.OpenRoot(r.dir.path(r.layout.tree))
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	var recording replayable.Recording
	seed := r.seed()
	if recording.Reads, err = replayable.Inspect(tree, r.layout.inTree(r.layout.module), r.setup.Modules); err != nil {
		return nil, r.reporter.CleanError(err)
	}
	if recording.Files, err = replayable.Digest(tree, seed, recording.Reads); err != nil {
		return nil, err
	}
	if recording.Calls, err = r.recorded.Recording(seed); err != nil {
		return nil, err
	}
	return json.Marshal(recording)
}

// Replay asks the providers what a recorded plan asked them, with no OpenTofu. If it returns nil, a plan
// would find no change. An error tells nothing but why that is not known; plan in a new run then.
func (r *Run) Replay(ctx context.Context, recorded []byte) error {
	var recording replayable.Recording
	if err := errors.Join(r.mayReplay(), json.Unmarshal(recorded, &recording)); err != nil {
		return err
	}
	seed := r.seed()
	defer r.dir.runner.busy.Add(-1)
	o := r.brokerOptions(int(r.dir.runner.busy.Add(1)), r.survey(), ctx.Done())
	o.Scope = disk.HashOf(r.dir.tenant) // whatever their modules, its replays may share a provider
	if err := r.dir.runner.broker.Replay(ctx, o, seed, recording.Calls); err != nil {
		return r.reporter.CleanError(err)
	}
	tree, err := os.OpenRoot(r.dir.path(r.layout.tree))
	if err != nil {
		return err
	}
	defer tree.Close()
	if files, _ := replayable.Digest(tree, seed, recording.Reads); files == nil || !bytes.Equal(files, recording.Files) {
		return errors.New("its inputs, or a file that it reads, had changed")
	}
	return nil
}
