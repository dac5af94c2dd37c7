package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"

	"github.com/nigari-dev/nigari/internal/child"
	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/broker"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/internal/lockfile"
	"github.com/nigari-dev/nigari/tofu/internal/statescan"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/disk"
	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
	"github.com/nigari-dev/nigari/tofu/run/internal/initcache"
	"github.com/nigari-dev/nigari/tofu/run/internal/report"
	"github.com/nigari-dev/nigari/tofu/run/internal/shown"
	"github.com/nigari-dev/nigari/tofu/run/internal/tofurc"
)

var errClosed = errors.New("the run is closed")

// Run is a prepared directory with a backend of its own. Its errors are masked.
// Only [Run.Mask] is safe to call while another method runs.
//
// When a context ends, OpenTofu and all that it started get one interrupt, as from Ctrl-C.
// The method waits for them to stop, for up to [Options.GracePeriod].
type Run struct {
	dir       *Dir
	spec      Spec
	layout    layout
	moduleDir string
	sockets   string
	files     *generate.Files
	tofu      *cli.Tofu
	backend   *backend
	carrier   *carrier
	fetched   *module.Module // stays in the cache while it is held, should spec have a copy
	mask      *mask.Masker
	shown     *shown.Words
	reporter  *report.Reporter
	config    tofurc.Config
	sandbox   *child.Sandbox // nil if the run is not isolated

	stored    storedState
	setup     *initcache.Setup // what init left
	reused    bool             // and it was another run's init
	concealed bool             // the backend's files may be in concealedDir
	locked    lockedProviders
	hooked    bool // a hook has run
	planned   bool
	planSize  int                        // of its JSON
	single    map[string]bool            // the providers of which the plan had at most one configuration
	uses      func(typeName string) bool // which types the plan was given the schemas of
	kept      *kept
	recorded  *broker.Session // that of the last plan
	adjust    func(*exec.Cmd) // for the command under way
}

// storedState is what init and the broker need to know of the state.
type storedState struct {
	providers []string
	types     []string
	encrypted bool
	opaque    bool // the lists may lack something
}

// Start copies the module into the directory, adds its inputs and initialises it.
// It first closes a run that is still open here.
func (d *Dir) Start(ctx context.Context, spec Spec) (*Run, error) {
	switch {
	case d.claim == nil:
		return nil, errReleased
	case spec.Module == nil || spec.State == nil:
		return nil, errors.New("a run needs a module and a state")
	case !fs.ValidPath(path.Clean(spec.Module.Dir)):
		return nil, fmt.Errorf("the module's directory %q lies outside its root", spec.Module.Dir)
	}
	if err := d.closeRun(); err != nil {
		return nil, err
	}
	l := layoutOf(spec.Module, spec.FormerDir)
	r := &Run{dir: d, spec: spec, layout: l, moduleDir: d.path(l.cwd), mask: mask.New(), shown: spec.shown()}
	r.mask.Add(r.hunted(spec.Secrets)...)
	r.reporter = report.New(r.mask, spec.Log, spec.OnEvent)
	d.run = r
	if err := r.start(ctx); err != nil {
		return nil, r.reporter.CleanError(errors.Join(err, r.Close()))
	}
	return r, nil
}

func (r *Run) start(ctx context.Context) error {
	fromProviders, err := r.providersEnv(r.spec.Credentials)
	if err != nil {
		return err
	}
	binary, err := r.dir.runner.binary(ctx, r.spec.TofuVersion)
	if err != nil {
		return err
	}
	if err := r.copyModule(); err != nil {
		return fmt.Errorf("prepare the run's directory: %w", err)
	}
	for name, v := range r.spec.Vars {
		if r.spec.Module.Declared.Variables[name].Sensitive {
			r.mask.Add(r.hunted(mask.Texts(v))...)
		}
	}
	if r.files, err = generate.New(r.spec.generation()); err != nil {
		return err
	}
	if err := r.addInputs(); err != nil {
		return fmt.Errorf("prepare the run's directory: %w", err)
	}

	r.backend, err = startBackend(ctx, r.state(), func(doc []byte) {
		facts := statescan.Scan(doc)
		r.mask.Add(r.hunted(facts.SensitiveTexts())...)
		r.stored = storedState{providers: facts.ProviderAddresses(), types: facts.ResourceTypes(), encrypted: facts.Encryption != ""}
		r.stored.opaque = r.stored.encrypted || len(doc) > 0 && facts.Version != 4
	})
	if err != nil {
		return err
	}
	r.mask.Add(r.backend.secret)
	if err := r.backend.load(ctx); err != nil {
		return err
	}
	r.config = tofurc.Read(r.dir.runner.o.Env)
	r.tofu = &cli.Tofu{
		Binary: binary, Dir: r.moduleDir, Env: r.environ(fromProviders), VarFiles: []string{r.dir.path(varsFile)},
		Transcript: r.dir.path(outputFile), Launch: r.launch, OnEvent: r.reporter.Report,
	}
	if err := r.isolate(); err != nil {
		return fmt.Errorf("isolate the run: %w", err)
	}
	if len(r.spec.BeforeInit) > 0 {
		r.changeModule(func(m *module.Module) { m.Digest = "" }) // so that it shares no init: a hook may write anything
	}
	if err := r.Hook(ctx, "beforeInit", r.spec.BeforeInit); err != nil {
		return err
	}
	if err := r.initialise(ctx); err != nil {
		return err
	}
	return r.carryInDownloads()
}

// changeModule edits the run's own copy of what is known of the module.
func (r *Run) changeModule(edit func(*module.Module)) {
	m := *r.spec.Module
	edit(&m)
	r.fetched, r.spec.Module = cmp.Or(r.fetched, r.spec.Module), &m
}

func (r *Run) copyModule() (err error) {
	if err := r.dir.wipe(); err != nil {
		return err
	}
	if err := os.MkdirAll(r.dir.path(concealedDir), 0o700); err != nil {
		return err
	}
	if r.sockets, err = r.dir.makeSockets(); err != nil {
		return err
	}
	if err := r.layOut(); err != nil {
		return err
	}
	if err := r.checkModuleDir(); err != nil {
		return err
	}
	// OpenTofu would take these for its own.
	for _, name := range []string{disk.DataDir, "terraform.tfstate", "terraform.tfstate.d", disk.ErroredName} {
		if err := disk.RemoveTree(filepath.Join(r.moduleDir, name)); err != nil {
			return err
		}
	}
	return r.writeGenerated()
}

func (r *Run) addInputs() error {
	if err := disk.WriteFile(r.dir.path(varsFile), r.files.Variables); err != nil {
		return err
	}
	if err := errors.Join(r.WriteIdentityFiles(r.spec.IdentityFiles), r.carryIn()); err != nil {
		return err
	}
	if err := r.files.Write(r.moduleDir); err != nil {
		return err
	}
	r.carrier.Stem = filepath.Base(r.files.Stem)
	return nil
}

// Outputs returns the outputs in the latest stored state. It starts no process,
// unless OpenTofu encrypted the state.
func (r *Run) Outputs(ctx context.Context) (outputs.Set, error) {
	if r.dir.run != r {
		return nil, errClosed
	}
	set, err := r.storedOutputs()
	if errors.Is(err, outputs.ErrEncrypted) {
		set, err = r.tofu.Output(ctx)
	}
	for _, o := range set {
		if o.Sensitive {
			r.mask.Add(r.hunted(mask.Texts(o.Value))...)
		}
	}
	return set, r.reporter.CleanError(err)
}

func (r *Run) storedOutputs() (outputs.Set, error) {
	doc := r.backend.current()
	if len(doc) == 0 {
		return outputs.Set{}, nil
	}
	state, err := outputs.FromState(bytes.NewReader(doc))
	if err != nil {
		return nil, err
	}
	return state.Outputs, nil
}

// LockFile returns the dependency lock file in force, or nil if the module needs no provider.
func (r *Run) LockFile() []byte { return slices.Clone(r.setup.LockFile) }

// Providers returns the providers in the lock file, by address.
func (r *Run) Providers() []ProviderVersion {
	if !bytes.Equal(r.locked.file, r.setup.LockFile) {
		r.locked.file = r.setup.LockFile
		r.locked.entries, _ = lockfile.Parse(r.setup.LockFile) // OpenTofu has accepted it
	}
	var versions []ProviderVersion
	for _, e := range r.locked.entries {
		versions = append(versions, ProviderVersion{e.Address, e.Version, slices.Clone(e.Hashes)})
	}
	return versions
}

// lockedProviders is a lock file as it was last parsed. A run asks for its entries a dozen times.
type lockedProviders struct {
	file    []byte
	entries []lockfile.Entry
}

// ModulesDigest identifies the content of the child modules that OpenTofu
// downloaded, which the module's own digest does not cover. It is empty if there are none.
func (r *Run) ModulesDigest() string { return r.setup.ModulesDigest }

// Mask hides in s the spec's secrets, and every sensitive value met so far in the
// variables, the state and the plan. A secret under 8 bytes is hidden only where
// no letter or digit touches it, and one under 4 only where it is all of s.
func (r *Run) Mask(s string) string { return r.mask.String(s) }

// Close stops the backend and removes the run's files, with its variables and
// its plan. A [Leftover] stays. Closing again does nothing.
func (r *Run) Close() error {
	if r.dir.run != r {
		return nil
	}
	r.dir.run = nil
	r.takeKept(false)
	if r.backend != nil {
		r.backend.server.Close()
	}
	return r.dir.wipe()
}
