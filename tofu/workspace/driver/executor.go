package driver

import (
	"context"
	"io"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Modules fetches root modules.
type Modules interface {
	Fetch(ctx context.Context, ref ModuleRef) (*Module, error)
	// Verify reads a snapshot, and fails unless it is sound and has that digest.
	Verify(snapshot io.Reader, digest string) error
}

// ModuleRef asks for a module on behalf of a namespace.
type ModuleRef struct {
	manifest.Module
	Namespace  string
	PullSecret map[string][]byte
	// Lends reports whether the namespace may read a URL with this machine's own credentials.
	Lends func(url string) bool
	// Vars are the Workspace's variables, for those that name files. One from varsFrom is unknown.
	Vars map[string]manifest.Value
	// Snapshot opens the files of a local Source. That path itself must never be read.
	Snapshot func(ctx context.Context) (io.ReadCloser, error)
}

// Module is a fetched root module.
type Module struct {
	// Digest changes when the content does.
	Digest string
	// Revision is the tag or commit, for people.
	Revision string
	// Pinned fetches exactly this content again.
	Pinned manifest.Module
	// Dir is the root module's directory, as a slash path from the top of its files. An
	// [Executor] that has only one way to lay them out leaves it empty.
	Dir string
	// Variables and Outputs are the names that it declares.
	Variables, Outputs []string
	// Types maps each variable to its type constraint, as it is written.
	Types map[string]string
	// Backend says where it declares a backend or cloud block, if it does.
	Backend string
	// Reads are its nigari_outputs blocks.
	Reads []Read
	// Warnings are what its files give cause for. Each plan and apply reports them.
	Warnings []string
	// Files is passed from [Modules] to the [Executor], and means nothing to the engine.
	Files any
}

// Read is a block in which a module reads another Workspace's outputs.
type Read struct {
	// Workspace is the literal "NAME" or "NAMESPACE//NAME". Variable is set instead, or beside
	// it as its default, if a root variable gives it. With neither, it is another expression.
	Workspace string `json:"workspace,omitempty"`
	Variable  string `json:"variable,omitempty"`
	// Position is "FILE:LINE".
	Position string `json:"position"`
}

// Executor runs OpenTofu on this machine. It, [Site] and [Session] never gain a method: a later
// ability is one that the engine looks for, as [workspace.Engine.Rescue] does.
type Executor interface {
	// Claim waits until no live process uses the place of that name, and takes it.
	Claim(ctx context.Context, name string) (Site, error)
}

// Site is the place on this machine where one Workspace runs.
type Site interface {
	// Token identifies this claim.
	Token() string
	// Outlived reports whether token is of an earlier claim on this site, whose holder has ended.
	Outlived(token string) bool
	// Start prepares a run.
	Start(ctx context.Context, job Job) (Session, error)
	// Leftover returns what the last apply here left, until Settle is called; or nil.
	Leftover() (*Leftover, error)
	Settle() error
	Release()
}

// Leftover is what an apply left on its machine.
type Leftover struct {
	RunID string
	// State is the newest state that the store did not acknowledge, if there is one.
	State []byte
	// Files is the archive of what the module wrote, if the store may not have it.
	Files []byte
	// InMemory tells that the machine could not keep State, and forgets it when the Site is released.
	InMemory bool
	// Complete tells that the store and State together record all that the apply did.
	Complete bool
	Log      []byte
}

// Job is all that a run needs.
type Job struct {
	RunID     string
	Workspace manifest.Key
	Module    *Module
	// FormerDir asks for [manifest.LayoutLegacy], and is the Dir that the module then had.
	FormerDir string
	// Files is the archive of what earlier applies wrote, as [workspace.Engine.PullFiles] returns it.
	Files     []byte
	Vars      map[string]cty.Value
	Providers []Provider
	Imports   []Import
	// LockFile holds the provider versions to keep, unless Upgrade is set.
	LockFile    []byte
	Upgrade     bool
	TofuVersion string
	// Generate and Parallelism are as in the manifest. Of its hooks, BeforeInit are the start's to run.
	Generate    map[string]string
	Parallelism int
	BeforeInit  []string
	// FixedLockFile takes the place of the module's own, if it is set.
	FixedLockFile []byte
	// Credentials are more environment variables, whose values are secret.
	Credentials map[string]string
	// IdentityEnv are variables that are no secret, and IdentityFiles secret files that they name. For
	// these a Site needs the method IdentityDir() string, and its Sessions SetIdentityEnv and
	// WriteIdentityFiles, as package run has them.
	IdentityEnv, IdentityFiles map[string]string
	// Outputs reads what a producer shares with this Workspace, as [workspace.Engine.SharedOutputs] does.
	Outputs func(ctx context.Context, producer manifest.Key) (*model.Shared, error)
	// Secrets must not show in the log, in events or in errors.
	Secrets []string
	// PlainVars names the variables that hold no secret. A word that they show need not be masked.
	PlainVars []string
	State     State
	Log       io.Writer
	OnEvent   func(cli.Event)
}

// Provider is a Provider's configuration with its secrets filled in.
type Provider struct {
	// Name stands for the local name in the module where there is no Source.
	Name, Source, Version, Alias string
	Config                       map[string]cty.Value
	Env                          map[string]string
}

// Import adopts the object with that ID at the address To.
type Import struct{ To, ID string }

// State is a Workspace's state, under the lock of the run that is given it. One that may be written
// also has the method WriteWithFiles(ctx, doc, files []byte) error, which replaces [Job.Files] too.
type State interface {
	// Read returns nil if there is no state.
	Read(ctx context.Context) ([]byte, error)
	Write(ctx context.Context, doc []byte) error
}

// Session is one prepared run. When a context ends, its call stops gracefully.
//
// It may also have the methods Uses() []model.Use, which tells the index of its child modules and
// its binary, and Unmasked() []string, which names the words of secrets that Mask leaves alone.
// With Recording and Replay, as package run has them, its drift checks are replayed.
// A Workspace with hooks needs Hook(ctx context.Context, name string, commands []string) error.
type Session interface {
	Plan(ctx context.Context, o cli.PlanOptions) (*cli.Plan, error)
	// Apply applies the last plan, and leaves a [Leftover] if it started.
	Apply(ctx context.Context) error
	// Exec runs a command in the module's directory, and leaves a [Leftover] if it started.
	Exec(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error
	// SetCredentials replaces the job's, for all that follows.
	SetCredentials(env map[string]string) error
	// Versions maps each provider in use to its version.
	Versions() map[string]string
	// Outputs returns those of the latest state.
	Outputs(ctx context.Context) (outputs.Set, error)
	// LockFile returns the dependency lock file in use.
	LockFile() []byte
	// Dependencies maps each provider and remote module in use to what identifies its content.
	Dependencies() map[string]string
	// Mask hides the job's secrets, and the sensitive values that the run has met.
	Mask(text string) string
	Close() error
}
