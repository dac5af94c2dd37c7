package manifest

// Secret holds values that must not be shown. It has Kubernetes' shape.
type Secret struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   Metadata `json:"metadata"`
	// Type is Kubernetes' own, such as "Opaque". It is kept and has no effect.
	Type string `json:"type,omitempty"`
	// Data holds the values. Parsing folds stringData into it; as in
	// Kubernetes, stringData wins where both have a key.
	Data map[string][]byte `json:"data,omitempty"`
	// From holds the keys whose values are kept elsewhere.
	From   map[string]SecretSource `json:"from,omitempty"`
	Origin Origin                  `json:"-"`
}

// SecretSource says where a value is kept. Exactly one field is set.
type SecretSource struct {
	// Env is an environment variable of the caller's.
	Env string `json:"env,omitempty"`
	// File is a path from the manifest's folder, on the caller's machine.
	File string `json:"file,omitempty"`
	// URL is a gocloud.dev/runtimevar URL, read at run time.
	URL string `json:"url,omitempty"`
}
