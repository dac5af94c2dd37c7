package manifest

// Namespace sets a tenant's rules, which no Workspace can loosen, and its defaults.
// A namespace needs none to exist.
type Namespace struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Metadata   Metadata      `json:"metadata"`
	Spec       NamespaceSpec `json:"spec"`
	Origin     Origin        `json:"-"`
}

// NamespaceSpec is the rules of a namespace.
type NamespaceSpec struct {
	// MinimumApproval is the least that any of its Workspaces gets.
	MinimumApproval Approval `json:"minimumApproval,omitempty"`
	// SecondPerson keeps a change's author from approving it.
	SecondPerson bool `json:"secondPerson,omitempty"`
	// RequirePolicy makes a runner with no policy gate refuse to apply.
	RequirePolicy bool `json:"requirePolicy,omitempty"`
	// Allow lists what its manifests may use of a server's.
	Allow Allow `json:"allow,omitzero"`
	// MaxRuns bounds the runs that one server or one command has in progress for it.
	// The default is no limit.
	MaxRuns int `json:"maxRuns,omitempty"`
	// Timeout is that of its Workspaces that give none. There is no default.
	Timeout Duration `json:"timeout,omitempty"`
}

// Allow lists what a namespace may use of the operator's.
type Allow struct {
	// Pools are those that a Workspace may name.
	Pools []string `json:"pools,omitempty"`
	// Helpers are the credential helpers that a Provider may name.
	Helpers []string `json:"helpers,omitempty"`
	// URLs are globs over the URLs that manifests may name.
	URLs []string `json:"urls,omitempty"`
	// Repositories are those of other namespaces that may write here, each as NAMESPACE//NAME.
	Repositories []string `json:"repositories,omitempty"`
}

// Validate returns n's faults as [Errors]. See [Workspace.Validate].
func (n *Namespace) Validate() error { return validate(n).Err() }

func (n *Namespace) check(c *checker) {
	oneOf(c, "spec.minimumApproval", n.Spec.MinimumApproval, ApprovalAuto, ApprovalDestructive, ApprovalManual)
	for path, name := range indexed("spec.allow.repositories", n.Spec.Allow.Repositories) {
		if !ParseKey(name, "").Valid() {
			c.failf(path, "%s must be NAMESPACE//NAME, not %.300q", path, name)
		}
	}
	const maxRuns, timeout = "spec.maxRuns", "spec.timeout"
	if runs := n.Spec.MaxRuns; runs < 0 || runs == 0 && c.written(maxRuns).Scalar() != "" {
		c.failf(maxRuns, "%s must be at least 1, not %d; leave it out for no limit", maxRuns, runs)
	}
	if d := n.Spec.Timeout; d < 0 || d == 0 && c.written(timeout).Scalar() != "" {
		c.failf(timeout, "%s must be more than zero, not %s; leave it out for none", timeout, d)
	}
	for path, pool := range indexed("spec.allow.pools", n.Spec.Allow.Pools) {
		c.name(path, pool)
	}
	for path, helper := range indexed("spec.allow.helpers", n.Spec.Allow.Helpers) {
		c.name(path, helper)
	}
	for path, glob := range indexed("spec.allow.urls", n.Spec.Allow.URLs) {
		if c.required(path, glob) && !hasScheme(glob) {
			c.failf(path, "%s must start with a scheme, as in s3://bucket/prefix/*", path)
		}
	}
}
