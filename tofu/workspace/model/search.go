package model

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Query asks the index of all states. Its fields narrow one another. With Module, Provider, OpenTofu
// or Version it asks who uses something, and otherwise it asks for resources.
type Query struct {
	// Namespace and Workspace narrow it to one namespace, and to the Workspaces of that name.
	Namespace, Workspace string
	// Text is a part of a resource's ID, ARN, name or address, in any letter case.
	Text string
	// Type is a resource type, in which * stands for any text.
	Type string
	// Contested asks for the objects that the states of two or more Workspaces hold.
	Contested bool

	// Module and Provider are each a part of a source, in any letter case.
	Module, Provider string
	OpenTofu         bool
	// Version is a constraint on the version of those. Alone, it is on OpenTofu's.
	Version string

	// Limit bounds the answer. The default is 1,000.
	Limit int
}

// Found answers a [Query]. It holds no sensitive value.
type Found struct {
	// Resources has the exact matches first.
	Resources []Resource `json:"resources"`
	Uses      []Use      `json:"uses"`
	// More counts the matches past the limit.
	More int `json:"more,omitempty"`
	// Unindexed are the Workspaces whose states cannot be read, as when OpenTofu has encrypted them.
	Unindexed []manifest.Key `json:"unindexed,omitempty"`
}

// Resource is a managed resource instance in a Workspace's state.
type Resource struct {
	Workspace manifest.Key `json:"workspace,omitzero"`
	Address   string       `json:"address"`
	Type      string       `json:"type"`
	// ID, ARN and Name are empty if it has none, or if that is sensitive. Name may be its tag Name.
	ID   string `json:"id,omitempty"`
	ARN  string `json:"arn,omitempty"`
	Name string `json:"name,omitempty"`
}

// Use is a module, a provider or OpenTofu, as a Workspace was last applied or found in line with.
type Use struct {
	Workspace manifest.Key `json:"workspace,omitzero"`
	Kind      UseKind      `json:"kind"`
	Source    string       `json:"source"`
	Version   string       `json:"version,omitempty"`
	// Through names the Workspace's own module, if this is one that it calls, at any depth.
	Through string `json:"through,omitempty"`
}

// UseKind says what a [Use] is of.
type UseKind string

// The values of [UseKind].
const (
	UsesModule   UseKind = "module"
	UsesProvider UseKind = "provider"
	UsesOpenTofu UseKind = "opentofu"
)

// RunQuery asks for the runs of many Workspaces.
type RunQuery struct {
	// Namespace is empty for all.
	Namespace string
	Since     time.Time
	// All also takes the runs that applied and decided nothing, such as drift checks.
	All bool
	// Limit bounds the answer to the newest. The default is 1,000.
	Limit int
}
