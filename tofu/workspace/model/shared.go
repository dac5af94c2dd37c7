package model

import (
	"github.com/nigari-dev/nigari/outputs"
)

// Shared is a producer's outputs as one reader may see them.
type Shared struct {
	// Workspace is "NAMESPACE//NAME".
	Workspace string      `json:"workspace"`
	Serial    uint64      `json:"serial"`
	Lineage   string      `json:"lineage"`
	Outputs   outputs.Set `json:"outputs"`
	// Withheld names the sensitive outputs that the reader does not get.
	Withheld []string `json:"withheld"`
}

// Receiver is where a Notification's messages go. Both its fields are secret.
type Receiver struct {
	URL string
	// SigningKey is nil for a format that has no signature.
	SigningKey []byte
}

// RepositoryAccess is what following a Repository needs, and may do.
type RepositoryAccess struct {
	// Secret has the values of its Secret.
	Secret map[string]string
	// Namespaces are those that it may write in.
	Namespaces []string
}
