package run

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
)

// What a run's directory holds.
const (
	// leaf keeps the files of the name "a" apart from those of "a/b".
	leaf = "_"

	claimFile = "claim" // locked by the holder
	tokenFile = "token" // the directory's random ID, and then the holder's

	workDir      = "work" // removed when a run closes
	treeDir      = "work/tree"
	formerTree   = "work/module" // its place with Spec.FormerDir
	varsFile     = "work/variables.tfvars.json"
	planFile     = "work/plan"
	outputFile   = "work/output"
	groupFile    = "work/group"         // the latest command's process group
	socketLink   = "work/sockets"       // leads to the run's temporary directory
	concealedDir = "work/concealed"     // our files, while the module must not see them
	baselineFile = "work/baseline.json" // from which to tell what an apply wrote
	identityDir  = "work/identity"
	pluginDir    = "work/plugins"
	binDir       = "work/bin"
	homeDir      = "work/home"        // of an isolated run
	accessDir    = "work/home/access" // credentials, while init runs
	tempDir      = "work/tmp"         // and its /tmp
)

const pollInterval = 20 * time.Millisecond

var errReleased = errors.New("the run's directory was released")

// Dir is a claimed run directory. It is not safe for concurrent use.
type Dir struct {
	runner *Runner
	root   string
	tenant string // the parent of its name
	token  string
	claim  *flock.Flock // nil once released

	run      *Run      // the open one
	leftover *Leftover // once read; the only copy if the disk is full
}

// Claim takes this machine's exclusive claim on the directory for name, a slash
// path. The directory is private, and has the same path every time.
//
// Claim waits, until ctx ends, for a live holder to release it, and for the
// OpenTofu of a dead one to finish stopping. It then kills what that one left
// running, and removes its secrets.
func (r *Runner) Claim(ctx context.Context, name string) (*Dir, error) {
	root, err := r.locate(name)
	if err != nil {
		return nil, err
	}
	d := &Dir{runner: r, root: root, tenant: path.Dir(name), claim: flock.New(filepath.Join(root, claimFile))}
	if err := d.take(ctx); err != nil {
		d.claim.Close()
		return nil, fmt.Errorf("claim the run directory of %s: %w", name, err)
	}
	return d, nil
}

func (r *Runner) locate(name string) (string, error) {
	if r.o.Dir == "" {
		return "", errors.New("the runner has no directory for runs")
	}
	path, err := filepath.Localize(name)
	if err != nil || name == "." || slices.Contains(strings.Split(name, "/"), leaf) {
		return "", fmt.Errorf("%q cannot name a run directory: use a relative path such as \"prod/app\"", name)
	}
	return filepath.Join(r.o.Dir, path, leaf), nil
}

func (d *Dir) take(ctx context.Context) error {
	if err := os.MkdirAll(d.root, 0o700); err != nil {
		return err
	}
	if err := os.Chmod(d.root, 0o700); err != nil {
		return err
	}
	if err := d.await(ctx, "another run to end", d.claim.TryLock); err != nil {
		return err
	}
	if disk.Exists(d.path(workDir)) {
		if err := d.recover(ctx); err != nil {
			return err
		}
	}
	return d.issueToken()
}

// recover clears up after a holder that died.
func (d *Dir) recover(ctx context.Context) error {
	for _, file := range []string{outputFile, applyOutputFile} {
		err := d.await(ctx, "the OpenTofu of an interrupted run to stop", func() (bool, error) {
			held, err := child.Held(d.path(file))
			return !held, err
		})
		if err != nil {
			return err
		}
	}
	text, _ := os.ReadFile(d.path(groupFile))
	if group, err := strconv.Atoi(string(text)); err == nil {
		child.KillOrphans(group, d.marker())
	}
	if _, err := d.Leftover(); err != nil {
		return err
	}
	if err := d.wipe(); err != nil {
		d.runner.o.Logger.Warn("cannot remove an interrupted run's files", "error", err)
	}
	return nil
}

func (d *Dir) await(ctx context.Context, what string, try func() (bool, error)) error {
	for tries := 0; ; tries++ {
		if done, err := try(); done || err != nil {
			return err
		}
		if tries == int(time.Second/pollInterval) {
			d.runner.o.Logger.Info("waiting for "+what, "dir", d.root)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// issueToken overwrites the token in place, which a full disk allows.
func (d *Dir) issueToken() error {
	id, _ := readToken(d.root)
	if id == "" {
		id = rand.Text()
	}
	nonce := rand.Text()
	f, err := os.OpenFile(d.path(tokenFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(id + " " + nonce + "\n")
	d.token = issuer(d.root, id) + nonce
	return errors.Join(err, f.Close())
}

func readToken(root string) (id, nonce string) {
	data, _ := os.ReadFile(filepath.Join(root, tokenFile))
	if fields := strings.Fields(string(data)); len(fields) == 2 {
		return fields[0], fields[1]
	}
	return "", ""
}

// issuer starts every token of a directory. A copy of it elsewhere has another.
func issuer(root, id string) string {
	host, _ := os.Hostname()
	return disk.HashOf(host, root, id) + "."
}

// Holder reports whether token was issued for name's directory on this machine,
// and if so whether it is still held. When in doubt, it is.
func (r *Runner) Holder(name, token string) (known, alive bool) {
	root, err := r.locate(name)
	if err != nil {
		return false, false
	}
	id, current := readToken(root)
	nonce, known := strings.CutPrefix(token, issuer(root, id))
	if id == "" || !known {
		return false, false
	}
	if nonce != current {
		return true, false
	}
	probe := flock.New(filepath.Join(root, claimFile))
	defer probe.Close()
	free, _ := probe.TryRLock()
	return true, !free
}

// Token identifies this claim to [Runner.Holder]. It is no secret.
func (d *Dir) Token() string { return d.token }

// Release closes the open run, if there is one, and gives up the claim. A
// leftover stays. Releasing again does nothing.
func (d *Dir) Release() error {
	if d.claim == nil {
		return nil
	}
	err := errors.Join(d.closeRun(), d.claim.Close())
	d.claim = nil
	return err
}

func (d *Dir) closeRun() error {
	if d.run == nil {
		return nil
	}
	return d.run.Close()
}

func (d *Dir) path(name string) string { return filepath.Join(d.root, filepath.FromSlash(name)) }

// marker is in the environment of every process of a run here.
func (d *Dir) marker() string { return "NIGARI_RUN_DIR=" + d.root }

func (d *Dir) noteGroup(id int) {
	if err := os.WriteFile(d.path(groupFile), []byte(strconv.Itoa(id)), 0o600); err != nil {
		d.runner.o.Logger.Warn("cannot note OpenTofu's process group", "error", err)
	}
}

// wipe removes a run's files, once no state is among them.
func (d *Dir) wipe() error {
	if err := d.secure(); err != nil {
		return err
	}
	return errors.Join(d.removeSockets(), disk.RemoveTree(d.path(workDir)))
}
