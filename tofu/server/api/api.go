// Package api has the messages of the server's HTTP API, which the server writes and the client
// reads. The OpenAPI document describes each. Most programs need only package client.
package api

import (
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// What both sides must spell alike.
const (
	Prefix        = "/api/v1"
	Version       = "1"
	VersionHeader = "Nigari-API-Version"
	RunHeader     = "Nigari-Run"
	LatestRun     = "latest"
)

// Page is a part of a list, or with no Next the rest of it.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
}

// ApplyRequest asks to apply or plan a bundle.
type ApplyRequest struct {
	Bundle *workspace.Bundle `json:"bundle"`
	// Faults are those that the client found, which the server reports with its own.
	Faults   manifest.Errors `json:"faults,omitempty"`
	Selector string          `json:"selector,omitempty"`
	Prune    bool            `json:"prune,omitempty"`
	// PruneOnly, if there, keeps Prune to those.
	PruneOnly []manifest.Key `json:"pruneOnly,omitzero"`
	// Approvals, if there, lets exactly those plans through.
	Approvals    []Approval `json:"approvals,omitzero"`
	Refresh      bool       `json:"refresh,omitempty"`
	NoDependents bool       `json:"noDependents,omitempty"`
	workspace.PlanOptions
	Interactive bool `json:"interactive,omitempty"`
}

// Approval lets one Workspace's plan through.
type Approval struct {
	Key manifest.Key `json:"key"`
	workspace.Approval
}

// RefreshRequest asks for the periodic runs now.
type RefreshRequest struct {
	Keys         []manifest.Key `json:"keys"`
	NoDependents bool           `json:"noDependents,omitempty"`
	Full         bool           `json:"full,omitempty"`
}

// DeleteRequest asks to delete objects.
type DeleteRequest struct {
	Refs        []workspace.Ref `json:"refs"`
	Interactive bool            `json:"interactive,omitempty"`
	Confirmed   bool            `json:"confirmed,omitempty"`
}

// PlanDeletionRequest asks what deleting some Workspaces would destroy.
type PlanDeletionRequest struct {
	Keys []manifest.Key `json:"keys"`
}

// RunRequest asks for a run of a stored manifest.
type RunRequest struct {
	Replan bool `json:"replan,omitempty"`
	workspace.PlanOptions
}

// PlanDecision names the plan to approve or reject.
type PlanDecision struct {
	PlanID string `json:"planId"`
}

// Answer replies to a question of an interactive operation.
type Answer struct {
	Key    manifest.Key `json:"key"`
	PlanID string       `json:"planId"`
	Yes    bool         `json:"yes"`
}

// UnlockRequest names the lock to break.
type UnlockRequest struct {
	LockID string `json:"lockId"`
}

// SuspendRequest says why.
type SuspendRequest struct {
	Reason string `json:"reason,omitempty"`
}

// PlanLine is one line of a plan's answer.
type PlanLine struct {
	Event   *workspace.Event `json:"event,omitempty"`
	Done    bool             `json:"done,omitempty"`
	Report  workspace.Report `json:"report,omitempty"`
	Problem *Problem         `json:"problem,omitempty"`
}

// SyncRequest is a sync that was asked for. It has been made once the Repository's status.served has reached Number.
type SyncRequest struct {
	Number int64 `json:"number"`
}

// PullRequestPlan is the last plan of a pull request.
type PullRequestPlan struct {
	URL    string           `json:"url"`
	Commit string           `json:"commit"`
	Time   time.Time        `json:"time"`
	Report workspace.Report `json:"report"`
}

// Graph is the Workspaces that a caller may see.
type Graph struct {
	Nodes []Node `json:"nodes"`
}

// Node is a Workspace in a [Graph].
type Node struct {
	Key     manifest.Key      `json:"key"`
	Labels  map[string]string `json:"labels,omitempty"`
	Parents []manifest.Key    `json:"parents"`
	Status  manifest.Status   `json:"status"`
	// Suspend is the manifest's. The status tells only of a person's suspension.
	Suspend bool `json:"suspend,omitempty"`
}

// StateVersion is a state.StateInfo in JSON.
type StateVersion struct {
	Version int64     `json:"version"`
	Serial  uint64    `json:"serial"`
	Lineage string    `json:"lineage"`
	Size    int64     `json:"size"`
	SHA256  string    `json:"sha256"`
	Time    time.Time `json:"time"`
	Author  string    `json:"author,omitempty"`
	Run     string    `json:"run,omitempty"`
	Side    bool      `json:"side,omitempty"`
}

// Worker is a process that runs Workspaces for a cluster, as it last described itself.
type Worker struct {
	ID   string `json:"id"`
	Host string `json:"host"`
	// Pools are those that it serves. With none, it serves the Workspaces that name none.
	Pools   []string `json:"pools,omitempty"`
	Version string   `json:"version"`
	// Status is "Ready", "Draining" or, once it has not been seen for its lease, "Lost".
	Status      string            `json:"status"`
	Running     int               `json:"running"`
	Parallelism int               `json:"parallelism"`
	SpareSlots  int               `json:"spareSlots,omitempty"`
	Lease       manifest.Duration `json:"lease"`
	Started     time.Time         `json:"started"`
	LastSeen    time.Time         `json:"lastSeen"`
}

// StoreReport is a state.Report in JSON.
type StoreReport struct {
	Records  int      `json:"records"`
	States   int      `json:"states"`
	Blobs    int      `json:"blobs"`
	Damage   []Damage `json:"damage,omitempty"`
	Rekeying bool     `json:"rekeying,omitempty"`
}

// Damage is a state.CorruptError in JSON.
type Damage struct {
	Name     string `json:"name"`
	Object   string `json:"object"`
	Reason   string `json:"reason"`
	LastGood int64  `json:"lastGood"`
}

// Pruned counts what retention removed.
type Pruned struct {
	Removed int `json:"removed"`
}

// Whoami is the caller.
type Whoami struct {
	auth.Principal
	CSRFToken string `json:"csrfToken,omitempty"`
}

// TokenRequest is an access.Request in JSON.
type TokenRequest struct {
	Name string `json:"name"`
	auth.Grant
	Lifetime manifest.Duration `json:"lifetime,omitempty"`
}

// IssuedToken is a new token with its secret.
type IssuedToken struct {
	Token  access.Token `json:"token"`
	Secret string       `json:"secret"`
}
