package manifest

// Provider is one configuration of an OpenTofu provider, which Workspaces of its namespace can list.
type Provider struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   Metadata     `json:"metadata"`
	Spec       ProviderSpec `json:"spec"`
	Origin     Origin       `json:"-"`
}

// ProviderSpec configures a provider through its block, its environment, or both.
type ProviderSpec struct {
	// Source is [HOST/]NAMESPACE/TYPE. It is needed only with Version, Config or ConfigFrom.
	Source string `json:"source,omitempty"`
	// Version is a constraint, such as "~> 2.0".
	Version string `json:"version,omitempty"`
	Alias   string `json:"alias,omitempty"`
	// Config holds attributes, and nested blocks as in OpenTofu's JSON syntax.
	Config      map[string]Value  `json:"config,omitempty"`
	ConfigFrom  []ConfigFrom      `json:"configFrom,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	EnvFrom     []EnvFrom         `json:"envFrom,omitempty"`
	Credentials Credentials       `json:"credentials,omitzero"`
}

// ConfigFrom takes an attribute of the provider's block from a secret.
type ConfigFrom struct {
	Attribute string        `json:"attribute"`
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// EnvFrom takes an environment variable from a secret.
type EnvFrom struct {
	Name      string        `json:"name"`
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`
}

// Credentials asks for short-lived environment variables at each run.
type Credentials struct {
	// Helper names a command that the operator registered.
	Helper string `json:"helper,omitempty"`
}
