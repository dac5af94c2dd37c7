package model

import (
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
)

// Operation is work that was queued in the store. Any engine on that store carries it out as
// a scheduler calls [workspace.Engine.Reconcile], and any can tell its progress.
type Operation struct {
	// ID is also the ID of each of its runs.
	ID string `json:"id"`
	// Keys are its Workspaces, in the order of its report.
	Keys []manifest.Key `json:"keys"`
	By   string         `json:"by"`
	Time time.Time      `json:"time"`
}

// Progress is what has happened in an operation.
type Progress struct {
	Operation
	// Events are those since the cursor that was given. One with a Review is a question.
	Events []Event `json:"events"`
	Cursor string  `json:"cursor"`
	Done   bool    `json:"done"`
	// Report is set once it is done.
	Report Report `json:"report,omitempty"`
}
