package gitops

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gitops/forge"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// memory is what has been done for a Repository. It holds no secret.
type memory struct {
	// Remote is the URL and the branch that the rest is about.
	Remote string `json:"remote"`
	// Head is the last commit that was stored, and Settings digests the path and the rule of pruning with which.
	Head     string `json:"head,omitempty"`
	Settings string `json:"settings,omitempty"`
	// Owned holds a keyed digest of each object as it was then, by [nameOf].
	Owned map[string]owned `json:"owned,omitempty"`
	// Refused digests the last fault that a commit was told of.
	Refused string `json:"refused,omitempty"`
	// Applies have not been reported yet.
	Applies []apply `json:"applies,omitempty"`
	// Since is a time before which no pull request was closed that is not in Pulls.
	Since time.Time     `json:"since,omitzero"`
	Pulls map[int]*pull `json:"pulls,omitempty"`
}

type owned struct {
	workspace.Ref
	// Digest is empty for one that has left the files, and is yet to be pruned.
	Digest string `json:"digest,omitempty"`
	// Unreviewed tells that it left them in a merge that nobody had approved, so that no later push prunes it.
	Unreviewed bool `json:"unreviewed,omitempty"`
}

func nameOf(ref workspace.Ref) string { return ref.Kind + "/" + ref.Key.String() }

// apply is an operation, with the commit or the pull requests that are to hear how it ends.
type apply struct {
	Operation string `json:"operation"`
	Commit    string `json:"commit,omitempty"`
	Pulls     []int  `json:"pulls,omitempty"`
}

// pull is a pull request as it was last seen, and what has been done for it.
type pull struct {
	forge.PullRequest
	// Allowed is the commit that may be planned, and LastComment the last one that was read.
	Allowed     string `json:"allowed,omitempty"`
	LastComment int64  `json:"lastComment,omitempty"`
	// Unread tells that it may have comments beyond that.
	Unread bool `json:"unread,omitempty"`

	// Plan is the last that was shown.
	Plan planned `json:"plan,omitzero"`
	// Accepted is what a merge of its Head may apply: the first plan of that commit, or a later one that a person has asked for.
	Accepted planned `json:"accepted,omitzero"`
	// Accepts keeps the [planned.effect] that was accepted of each commit, in case a force push goes back to one.
	Accepts map[string]string `json:"accepts,omitempty"`
	// Stale asks for a new plan. With Accepting, that is accepted if it is the one that was shown.
	Stale     bool `json:"stale,omitempty"`
	Accepting bool `json:"accepting,omitempty"`
	// Approvers holds those who approved single plans of Accepted's commit in comments, by the plan's ID.
	Approvers map[string][]string `json:"approvers,omitempty"`

	// Settled tells that its merge has been submitted, or came before there was any memory.
	Settled bool `json:"settled,omitempty"`
	// Applied tells that this has ended, and Outcome how, without diffs.
	Applied bool             `json:"applied,omitempty"`
	Outcome workspace.Report `json:"outcome,omitempty"`
	// Remark answers the last command, or says why nothing was approved.
	Remark string `json:"remark,omitempty"`
	// Comment and Status digest what the forge was last told.
	Comment string `json:"comment,omitempty"`
	Status  string `json:"status,omitempty"`
}

// planned is the gist of a pull request's plan.
type planned struct {
	// Head and Base are the commits that were merged for it, and Changes digests how that differs from Base.
	Head    string    `json:"head"`
	Base    string    `json:"base"`
	Changes string    `json:"changes,omitempty"`
	Time    time.Time `json:"time"`
	// Problem says why there is no report, and Failed that a Workspace of it has.
	Problem string `json:"problem,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	// Touches are the Workspaces of the report, and Reads are their parents. Creates tells that one is new.
	Touches []manifest.Key `json:"touches,omitempty"`
	Reads   []manifest.Key `json:"reads,omitempty"`
	Creates bool           `json:"creates,omitempty"`
	// Approvals are by [manifest.Key.String].
	Approvals map[string]workspace.Approval `json:"approvals,omitempty"`
	Prune     []manifest.Key                `json:"prune,omitempty"`
}

// effect digests what a plan would do.
func (p planned) effect() string {
	ids := map[string]string{}
	for name, approval := range p.Approvals {
		ids[name] = approval.PlanID
	}
	return digestOf(p.Head, ids, p.Prune)
}

func (p planned) sameAs(other planned) bool { return p.effect() == other.effect() }

// ran is what an apply has run: some Workspaces, and the parents of those.
type ran struct{ keys, parents []manifest.Key }

// outdatedBy reports whether an apply may have changed what a plan would be.
func (p planned) outdatedBy(r ran) bool {
	touches := func(key manifest.Key) bool { return slices.Contains(p.Touches, key) }
	return slices.ContainsFunc(r.parents, touches) || slices.ContainsFunc(r.keys, func(key manifest.Key) bool {
		return p.Creates || touches(key) || slices.Contains(p.Reads, key)
	})
}

func (p planned) succeeded() bool { return p.Head != "" && p.Problem == "" && !p.Failed }

func memoryRecord(key manifest.Key) string { return "gitops/memory/" + key.Namespace + "/" + key.Name }

func planRecord(key manifest.Key, number int) string {
	return fmt.Sprintf("gitops/plans/%s/%s/%d", key.Namespace, key.Name, number)
}

const part = "value"

func load(ctx context.Context, store *state.Store, key string, into any) (found bool, err error) {
	record, err := store.Get(ctx, key)
	if errors.Is(err, state.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	data, err := record.Part(ctx, part)
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(data, into)
}

// save replaces a record's value, or with nil deletes it, and keeps no history.
func save(ctx context.Context, store *state.Store, key string, value any) error {
	change := state.Change{Delete: value == nil}
	if value != nil {
		data, err := json.Marshal(value)
		if err != nil {
			return err
		}
		change.Parts = map[string][]byte{part: data}
	}
	_, err := store.Put(ctx, key, change)
	if err == nil {
		err = store.Prune(ctx, key, state.Retention{})
	}
	if errors.Is(err, state.ErrNotFound) {
		return nil
	}
	return err
}

func digestOf(parts ...any) string {
	var data bytes.Buffer
	_ = json.NewEncoder(&data).Encode(parts) // they are plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(data.Bytes()))
}
