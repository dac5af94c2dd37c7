package records

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/driver"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Inputs are a Workspace's references with their values filled in. Those of the last
// apply are stored, since a destroy needs them after their sources are gone.
type Inputs struct {
	Module     manifest.Module   `json:"module"` // pinned
	PullSecret map[string][]byte `json:"pullSecret,omitempty"`
	// Vars is a set of outputs for the sake of its exact JSON form.
	Vars        outputs.Set     `json:"vars"`
	Providers   []ProviderInput `json:"providers,omitempty"`
	TofuVersion string          `json:"tofuVersion,omitempty"`
	LockFile    []byte          `json:"lockFile,omitempty"`
	// These are as in the manifest.
	Generate    map[string]string `json:"generate,omitempty"`
	Hooks       manifest.Hooks    `json:"hooks,omitzero"`
	Parallelism int               `json:"parallelism,omitempty"`
	// Secrets are the texts to mask.
	Secrets []string `json:"secrets,omitempty"`
	// FormerSecrets are those of earlier applies that the state still held when this one began.
	FormerSecrets []string `json:"formerSecrets,omitempty"`
	// Unmasked are the words of sensitive values that the run found in plain sight.
	Unmasked []string `json:"unmasked,omitempty"`

	Edits   map[string]Edits     `json:"-"`
	Imports []driver.Import      `json:"-"`
	Reads   map[string]cty.Value `json:"-"` // what each producer that the module names shares with it
	Parents []manifest.Key       `json:"-"`
	// Twins are those of spec.after that exist.
	Twins []manifest.Key `json:"-"`
	// Foreseen is what nigari_outputs gets in a provisional plan, in the place of what is published.
	Foreseen map[manifest.Key]*model.Shared `json:"-"`
	// Used names the variables that a Provider's expressions read.
	Used         []string `json:"-"`
	Placeholders []string `json:"-"`
	Provisional  bool     `json:"-"`
}

// ProviderInput is a Provider with its secrets filled in.
type ProviderInput struct {
	Name    string            `json:"name"`
	Source  string            `json:"source,omitempty"`
	Version string            `json:"version,omitempty"`
	Alias   string            `json:"alias,omitempty"`
	Config  outputs.Set       `json:"config"`
	Env     map[string]string `json:"env,omitempty"`
	Helper  string            `json:"helper,omitempty"`
	// SignIn is the manifest's identity.
	SignIn *manifest.Identity `json:"signIn,omitempty"`
	// Identity digests its configuration, with credentials by reference.
	Identity string `json:"identity"`
}

// Digests identify all that makes a run due when it changes.
type Digests struct {
	Spec      string `json:"spec"`
	Module    string `json:"module"`
	Secrets   string `json:"secrets"`
	Outputs   string `json:"outputs"`
	Providers string `json:"providers"`
	Files     string `json:"files"`
	// State is the version of the state.
	State int64 `json:"state"`
}

// ChangedSince names the first input that differs, if one does.
func (d Digests) ChangedSince(old Digests) string {
	switch {
	case d.Module != old.Module:
		return "module changed"
	case d.Spec != old.Spec:
		return "manifest changed"
	case d.Files != old.Files:
		return "file changed"
	case d.Outputs != old.Outputs:
		return "parent's output changed"
	case d.Secrets != old.Secrets:
		return "secret changed"
	case d.Providers != old.Providers:
		return "provider changed"
	case d.State != old.State:
		return "state changed"
	}
	return ""
}

// SameApartFromState reports whether d and other ask for the same resources.
func (d Digests) SameApartFromState(other Digests) bool {
	d.State = other.State
	return d == other
}
