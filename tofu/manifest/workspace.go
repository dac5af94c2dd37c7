package manifest

import (
	"cmp"

	"github.com/nigari-dev/nigari/auth"
)

// Workspace is one root module with its inputs and its state.
type Workspace struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Metadata   Metadata      `json:"metadata"`
	Spec       WorkspaceSpec `json:"spec"`
	Status     Status        `json:"status,omitzero"`
	Origin     Origin        `json:"-"`
}

// WorkspaceSpec is what a Workspace's author asks for. A field that was left
// out stays zero: parsing fills in no defaults.
type WorkspaceSpec struct {
	// Module says where the root module comes from.
	Module Module `json:"module"`
	// Providers names the Providers to configure.
	Providers []LocalRef `json:"providers,omitempty"`
	// DependsOn names Workspaces to wait for, beside those whose outputs it reads.
	DependsOn []WorkspaceRef `json:"dependsOn,omitempty"`
	// After names Workspaces that must be Ready before it runs, if they exist. Unlike DependsOn, it
	// binds no deletion.
	After []LocalRef `json:"after,omitempty"`
	// VarFiles are .tfvars, JSON or YAML files, from the manifest's folder. A later one wins.
	// Keys that the module does not declare are ignored.
	VarFiles []string `json:"varFiles,omitempty"`
	// Vars are variables, which win over VarFiles and the module's own files.
	Vars map[string]Value `json:"vars,omitempty"`
	// Spellings is filled in when a manifest is read. It keeps how an unquoted True, FALSE or Null
	// was typed, by variable, since one of type string gets that text.
	Spellings map[string]Value `json:"spellings,omitempty"`
	// VarsFrom takes variables from other Workspaces' outputs, and from Secrets.
	VarsFrom []VarFrom `json:"varsFrom,omitempty"`
	// Expressions give variables from HCL over outputs, secrets, vars and workspace. They win over all others.
	Expressions map[string]string `json:"expressions,omitempty"`
	// Placeholders stand in for outputs that are not published yet, by the name of their Workspace and
	// their own. They are planned with, and never applied.
	Placeholders map[string]map[string]Value `json:"placeholders,omitempty"`
	// Generate holds files to write into the run's copy of the module's folder, by their paths.
	Generate map[string]string `json:"generate,omitempty"`
	// Hooks are shell commands that a run makes in that folder.
	Hooks Hooks `json:"hooks,omitzero"`
	// Retry says which failures a run tries again at once.
	Retry Retry `json:"retry,omitzero"`
	// Imports adopt existing objects. They show in the plan, and are idempotent.
	Imports []Import `json:"imports,omitempty"`
	// Outputs says where its outputs are published, and for whom.
	Outputs Outputs `json:"outputs,omitzero"`
	// Refresh sets up the periodic run.
	Refresh Refresh `json:"refresh,omitzero"`
	// Approval says which plans wait for a person. The default is [ApprovalAuto].
	Approval Approval `json:"approval,omitempty"`
	// Volatile names attributes whose values differ in every plan, and which an approval
	// therefore does not cover: ADDRESS.ATTRIBUTE, to any depth, or output.NAME.
	Volatile []string `json:"volatile,omitempty"`
	// DeletionPolicy says what becomes of its resources. The default is [DeletionOrphan].
	DeletionPolicy DeletionPolicy `json:"deletionPolicy,omitempty"`
	// DestroyImported allows [DeletionDestroy] while Imports remain.
	DestroyImported bool `json:"destroyImported,omitempty"`
	// DeletionProtection refuses any deletion.
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	// Suspend keeps any run from starting.
	Suspend bool `json:"suspend,omitempty"`
	// Timeout stops a run gracefully after this long, not counting a question's wait.
	// The default is its Namespace's, or none.
	Timeout Duration `json:"timeout,omitempty"`
	// Backend says what to do with a module that has a backend or cloud block, or a state in its
	// folder, and no state here. The default is [BackendRefuse].
	Backend BackendPolicy `json:"backend,omitempty"`
	// Layout says how the module's files lie in a run. The default is [LayoutCheckout], unless
	// the Workspace was applied by an earlier release and its plan depends on [LayoutLegacy].
	Layout Layout `json:"layout,omitempty"`
	// Tofu chooses the OpenTofu binary.
	Tofu Tofu `json:"tofu,omitzero"`
	// LockFile is a dependency lock file, from the manifest's folder, in place of the module's own.
	LockFile string `json:"lockFile,omitempty"`
	// StateFrom is the URL or path of a state that the first run adopts.
	StateFrom string `json:"stateFrom,omitempty"`
	// MovedFrom is the Workspace's former name.
	MovedFrom *LocalRef `json:"movedFrom,omitempty"`
	// Pool names the workers that may run it.
	Pool string `json:"pool,omitempty"`
}

// Module says where a root module comes from. At most one of Tag, Digest and
// Version is set; none means the tag "latest", the default branch or the highest version.
type Module struct {
	// Source is a path from the manifest's folder, a module registry's NAMESPACE/NAME/SYSTEM or tfr://
	// address, oci://REGISTRY/REPOSITORY, a git repository, an archive's URL, s3::URL or gcs::URL.
	Source string `json:"source"`
	// Tag names an artifact, or a git reference. Give at most one of Tag, Digest and Version.
	Tag string `json:"tag,omitempty"`
	// Digest pins the content or, with a local Source, names a stored snapshot.
	Digest string `json:"digest,omitempty"`
	// Version is a constraint that the highest matching version or tag meets.
	Version string `json:"version,omitempty"`
	// PullSecretRef names a Secret with the credentials for Source, and for the modules that it calls.
	PullSecretRef *LocalRef `json:"pullSecretRef,omitempty"`
	// Include names more files and folders that a local or git module reads, by paths or patterns
	// from its folder. An empty list says that it needs no more.
	Include *[]string `json:"include,omitempty"`
}

// Import adopts an existing object. Exactly one of ID and IDFrom is set.
type Import struct {
	// To is the address of a managed resource instance.
	To string `json:"to"`
	// ID names the object to its provider. Give exactly one of ID and IDFrom.
	ID string `json:"id,omitempty"`
	// IDFrom says where the ID is kept.
	IDFrom *IDFrom `json:"idFrom,omitempty"`
}

// IDFrom says where an import's ID is kept.
type IDFrom struct {
	// SecretRef names the key that holds it.
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// Outputs says where a Workspace publishes its outputs, and for whom.
type Outputs struct {
	// SecretName names the secret that holds the outputs. The default is NAME-outputs.
	SecretName string `json:"secretName,omitempty"`
	// Readers are those who may read the outputs. The default is every Workspace of the
	// namespace, and an empty list is nobody.
	Readers []auth.Reader `json:"readers,omitzero"`
	// Sensitive says which readers get sensitive outputs. The default is those of the namespace.
	Sensitive auth.SensitivePolicy `json:"sensitive,omitempty"`
	// ExportTo is the URL at which an outputs-only state is written.
	ExportTo string `json:"exportTo,omitempty"`
}

// Refresh sets up the periodic run. With no Interval, it runs only when asked for.
type Refresh struct {
	// Interval is at least 1m. Without it, a refresh runs only when asked for.
	Interval Duration `json:"interval,omitempty"`
	// FullInterval is how long after a whole plan its checks may be replayed. The default is 24h.
	FullInterval Duration `json:"fullInterval,omitempty"`
	// Mode says what to do about drift. The default is [RefreshPlan].
	Mode RefreshMode `json:"mode,omitempty"`
}

// Tofu chooses the OpenTofu binary.
type Tofu struct {
	// Version is a constraint, such as "~> 1.11".
	Version string `json:"version,omitempty"`
	// Parallelism bounds the resources that OpenTofu works on at once. Its default is 10.
	Parallelism int `json:"parallelism,omitempty"`
}

// RefreshMode says what a refresh does about drift. Empty means [RefreshPlan].
type RefreshMode string

// The values of [RefreshMode].
const (
	RefreshPlan  RefreshMode = "plan"  // report it
	RefreshApply RefreshMode = "apply" // correct it
)

// Approval says which plans wait for a person. Empty means [ApprovalAuto].
type Approval string

// The values of [Approval], from the loosest to the strictest.
const (
	ApprovalAuto        Approval = "auto"        // none
	ApprovalDestructive Approval = "destructive" // those that delete or replace
	ApprovalManual      Approval = "manual"      // those with any change
)

// DeletionPolicy says what becomes of a deleted Workspace's resources. Empty means [DeletionOrphan].
type DeletionPolicy string

// The values of [DeletionPolicy].
const (
	DeletionOrphan  DeletionPolicy = "Orphan"  // they stay
	DeletionDestroy DeletionPolicy = "Destroy" // they are destroyed
)

// BackendPolicy says what to do with a module that declares its own backend. Empty means [BackendRefuse].
type BackendPolicy string

// The values of [BackendPolicy].
const (
	BackendRefuse  BackendPolicy = "refuse"  // do not run it
	BackendReplace BackendPolicy = "replace" // run it with an empty state
)

// Layout says how a module's files lie in a run.
type Layout string

// The values of [Layout].
const (
	LayoutCheckout Layout = "checkout" // in a folder of its own name, with no file of nigari's
	LayoutLegacy   Layout = "legacy"   // in a folder named "module", with the file of the run's backend
)

const outputsSuffix = "-outputs"

// OutputsSecret returns the name of the secret that holds w's outputs.
func (w *Workspace) OutputsSecret() string {
	return cmp.Or(w.Spec.Outputs.SecretName, w.Metadata.Name+outputsSuffix)
}

// Sharing returns the terms on which w's outputs are read.
func (w *Workspace) Sharing() auth.Sharing {
	return auth.Sharing{Namespace: w.Metadata.Namespace, Readers: w.Spec.Outputs.Readers, Sensitive: w.Spec.Outputs.Sensitive}
}
