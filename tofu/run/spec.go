package run

import (
	"context"
	"io"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/tofu/cli"
	"github.com/nigari-dev/nigari/tofu/module"
	"github.com/nigari-dev/nigari/tofu/run/internal/generate"
)

// Spec is all that a run needs.
type Spec struct {
	// RunID comes back in a [Leftover].
	RunID  string
	Module *module.Module
	// FormerDir lays the run out as the first release did, for a state that depends on that:
	// in a folder named "module", with the run's backend in a file that the module can see. It
	// is the Dir that the module then had, and keeps its absolute path if its root has grown since.
	// If it is empty, the module's folder has the name that it has in a checkout.
	FormerDir string
	// Vars win over the module's own variable files. Those that it does not
	// declare are left out. Text is never read as a template.
	Vars      map[string]cty.Value
	Providers []Provider
	Builtin   Builtin
	Imports   []Import
	// LockFile is an earlier run's [Run.LockFile]. Each provider keeps its version
	// from there for as long as the constraints allow it, unless the module's own
	// lock file names that provider.
	LockFile []byte
	// Upgrade ignores LockFile. It does not override the module's own.
	Upgrade bool
	// FixedLockFile, if set, takes the place of the module's own lock file.
	FixedLockFile []byte
	// Credentials are more environment variables, as for [Run.SetCredentials].
	Credentials map[string]string
	// IdentityEnv and IdentityFiles are as for [Run.SetIdentityEnv] and [Run.WriteIdentityFiles].
	IdentityEnv, IdentityFiles map[string]string
	// TofuVersion is a constraint on the binary's version, such as "~> 1.11".
	TofuVersion string
	// Generate holds files to write into the module's folder, by slash paths. They count as part of it.
	Generate map[string]string
	// BeforeInit are commands, as for [Run.Hook].
	BeforeInit []string
	// Parallelism is OpenTofu's flag of that name, unless it is 0.
	Parallelism int
	// Record keeps each plan's calls to its providers in memory, for [Run.Recording].
	Record bool
	// Secrets are masked in Log, events and errors.
	Secrets []string
	// Public holds texts that the run's readers see anyway, such as its Workspace's name, and
	// PublicVars names such variables. See [Run.Unmasked].
	Public, PublicVars []string
	State              State
	// Files is the archive that came with the state, of what earlier applies wrote in and beside
	// the module. The run puts those files back. See [State].
	Files []byte
	// Log, if set, gets masked lines for people.
	Log io.Writer
	// OnEvent, if set, gets each event, masked.
	OnEvent func(cli.Event)
}

// State is where a run's state is kept. The caller holds its lock.
//
// If it also has the method WriteWithFiles(ctx context.Context, doc, files []byte) error, that is
// called in place of Write whenever the files that the module wrote have changed. files is a tar
// archive of them all, compressed with gzip, or empty if there are none left.
type State interface {
	// Read returns the state, or nil if there is none.
	Read(ctx context.Context) ([]byte, error)
	// Write stores a state. Its context outlasts the run's own, so that an
	// interrupted run can save its work. A failed write is tried again.
	Write(ctx context.Context, doc []byte) error
}

// Provider configures a provider from outside the module.
type Provider struct {
	// Source is the provider's address, such as "ovh/ovh". The module's own local
	// name for it is used, if it has one.
	Source string
	// Name is the local name, if Source is empty.
	Name string
	// Version is a constraint, on top of the module's.
	Version string
	Alias   string
	// Config is laid over the module's provider block, if there is one. Nested
	// blocks are objects, or lists of them. Text is never read as a template.
	// What is secret here, or in Env, belongs in [Spec.Secrets] too.
	Config map[string]cty.Value
	// Env is added to the run's environment. It cannot set what steers OpenTofu.
	Env map[string]string
}

// Import adopts an existing object, unless the state has one at that address.
type Import struct {
	// To is a resource instance's address, such as module.db["eu"].aws_instance.web[0].
	To string
	// ID is passed to the provider as it is.
	ID string
}

// ProviderVersion is a provider that a run uses.
type ProviderVersion struct {
	Address string // such as "registry.opentofu.org/hashicorp/aws"
	Version string
	Hashes  []string // the checksums that its package may have
}

func (s Spec) generation() generate.Input {
	g := generate.Input{Declared: s.Module.Declared, Vars: s.Vars, BackendInOverride: s.FormerDir != ""}
	for _, p := range s.Providers {
		g.Providers = append(g.Providers, generate.Provider(p))
	}
	for _, i := range s.Imports {
		g.Imports = append(g.Imports, generate.Import(i))
	}
	return g
}
