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
	Module    Module         `json:"module"`
	Providers []LocalRef     `json:"providers,omitempty"`
	DependsOn []WorkspaceRef `json:"dependsOn,omitempty"`
	// VarFiles are paths from the manifest's folder. A later file wins, and Vars wins over all.
	VarFiles       []string         `json:"varFiles,omitempty"`
	Vars           map[string]Value `json:"vars,omitempty"`
	VarsFrom       []VarFrom        `json:"varsFrom,omitempty"`
	Imports        []Import         `json:"imports,omitempty"`
	Outputs        Outputs          `json:"outputs,omitzero"`
	Refresh        Refresh          `json:"refresh,omitzero"`
	Approval       Approval         `json:"approval,omitempty"`
	DeletionPolicy DeletionPolicy   `json:"deletionPolicy,omitempty"`
	// DestroyImported allows [DeletionDestroy] while Imports remain.
	DestroyImported    bool `json:"destroyImported,omitempty"`
	DeletionProtection bool `json:"deletionProtection,omitempty"`
	Suspend            bool `json:"suspend,omitempty"`
	// Timeout bounds one run.
	Timeout Duration      `json:"timeout,omitempty"`
	Backend BackendPolicy `json:"backend,omitempty"`
	Tofu    Tofu          `json:"tofu,omitzero"`
	// LockFile is the path, from the manifest's folder, of a dependency lock file.
	LockFile string `json:"lockFile,omitempty"`
	// StateFrom is the URL or path of a state that the first apply adopts.
	StateFrom string `json:"stateFrom,omitempty"`
	// MovedFrom is the Workspace's former name.
	MovedFrom *LocalRef `json:"movedFrom,omitempty"`
	// Pool names the workers that may run it.
	Pool string `json:"pool,omitempty"`
}

// Module says where a root module comes from. At most one of Tag, Digest and
// Version is set; for a registry, none means the tag "latest".
type Module struct {
	// Source is oci://REGISTRY/REPOSITORY, git::URL, or a path from the manifest's folder.
	Source string `json:"source"`
	Tag    string `json:"tag,omitempty"`
	// Digest pins the content or, with a local Source, names a stored snapshot.
	Digest string `json:"digest,omitempty"`
	// Version is a constraint that the highest matching tag meets.
	Version       string    `json:"version,omitempty"`
	PullSecretRef *LocalRef `json:"pullSecretRef,omitempty"`
}

// Import adopts an existing object. Exactly one of ID and IDFrom is set.
type Import struct {
	// To is the address of a managed resource instance.
	To     string  `json:"to"`
	ID     string  `json:"id,omitempty"`
	IDFrom *IDFrom `json:"idFrom,omitempty"`
}

// IDFrom says where an import's ID is kept.
type IDFrom struct {
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// Outputs says where a Workspace publishes its outputs, and for whom.
type Outputs struct {
	SecretName string `json:"secretName,omitempty"`
	// Readers is nil for every Workspace of the namespace, and empty for nobody.
	Readers   []auth.Reader        `json:"readers,omitzero"`
	Sensitive auth.SensitivePolicy `json:"sensitive,omitempty"`
	// ExportTo is the URL at which an outputs-only state is written.
	ExportTo string `json:"exportTo,omitempty"`
}

// Refresh sets up the periodic run. With no Interval, it runs only when asked for.
type Refresh struct {
	Interval Duration    `json:"interval,omitempty"`
	Mode     RefreshMode `json:"mode,omitempty"`
}

// Tofu chooses the OpenTofu binary.
type Tofu struct {
	// Version is a constraint, such as "~> 1.11".
	Version string `json:"version,omitempty"`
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
	DeletionOrphan  DeletionPolicy = "Orphan"
	DeletionDestroy DeletionPolicy = "Destroy"
)

// BackendPolicy says what to do with a module that declares its own backend. Empty means [BackendRefuse].
type BackendPolicy string

// The values of [BackendPolicy].
const (
	BackendRefuse  BackendPolicy = "refuse"
	BackendReplace BackendPolicy = "replace"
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
