package manifest

import "github.com/nigari-dev/nigari/auth"

// RemoteState is a state that something else writes. Its outputs are read like a Workspace's.
type RemoteState struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   Metadata        `json:"metadata"`
	Spec       RemoteStateSpec `json:"spec"`
	Origin     Origin          `json:"-"`
}

// RemoteStateSpec says where the state is, and who may read its outputs.
type RemoteStateSpec struct {
	// URL is that of the state, such as s3://BUCKET/KEY?region=REGION.
	URL string `json:"url"`
	// Outputs says who may read its outputs.
	Outputs RemoteOutputs `json:"outputs,omitzero"`
}

// RemoteOutputs is the part of [Outputs] that a RemoteState has.
type RemoteOutputs struct {
	// Readers are those who may read the outputs. The default is every Workspace of the
	// namespace, and an empty list is nobody.
	Readers []auth.Reader `json:"readers,omitzero"`
	// Sensitive says which readers get sensitive outputs. The default is those of the namespace.
	Sensitive auth.SensitivePolicy `json:"sensitive,omitempty"`
}

// Sharing returns the terms on which r's outputs are read.
func (r *RemoteState) Sharing() auth.Sharing {
	return auth.Sharing{Namespace: r.Metadata.Namespace, Readers: r.Spec.Outputs.Readers, Sensitive: r.Spec.Outputs.Sensitive}
}

// Validate returns r's faults as [Errors]. See [Workspace.Validate].
func (r *RemoteState) Validate() error { return validate(r).Err() }

func (r *RemoteState) check(c *checker) {
	c.required("spec.url", r.Spec.URL)
	c.url("spec.url", r.Spec.URL)
	c.sharing(r.Sharing())
}
