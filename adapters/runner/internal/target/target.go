package target

import (
	"context"
	"io"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/issuer"
	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// Target is all that the commands ask of a store or a server. Its methods are those of
// [client.Client], which documents them.
type Target interface {
	Do(ctx context.Context, w workspace.Work, c workspace.Caller) (workspace.Report, error)
	Plan(ctx context.Context, b *workspace.Bundle, o workspace.ApplyOptions) (workspace.Report, error)
	PlanDeletion(ctx context.Context, keys []manifest.Key, c workspace.Caller) (workspace.Report, error)
	Deletions(ctx context.Context, refs []workspace.Ref) ([]workspace.Deletion, error)
	Reject(ctx context.Context, key manifest.Key, planID string) error
	CancelRun(ctx context.Context, key manifest.Key, runID string) error
	Unlock(ctx context.Context, key manifest.Key, lockID string) error
	Suspend(ctx context.Context, key manifest.Key, reason string) error
	Resume(ctx context.Context, key manifest.Key) error
	RequestSync(ctx context.Context, repository manifest.Key) (int64, error)
	Wait(ctx context.Context, operationID string, o client.WaitOptions) (workspace.Report, error)
	Exec(ctx context.Context, key manifest.Key, cmd workspace.Command, observe func(workspace.Event)) (status int, err error)

	Get(ctx context.Context, key manifest.Key) (*manifest.Workspace, error)
	List(ctx context.Context, kind, namespace string, s manifest.Selector) (*manifest.Set, error)
	Graph(ctx context.Context) (*dag.Graph[manifest.Key], error)
	// ReadOutputs may give nulls for the sensitive values, unless it is asked for those.
	ReadOutputs(ctx context.Context, key manifest.Key, sensitive bool) (*outputs.State, error)
	Show(ctx context.Context, key manifest.Key) (*workspace.Review, error)
	Runs(ctx context.Context, key manifest.Key, limit int) ([]workspace.Run, error)
	RunsSince(ctx context.Context, q workspace.RunQuery) ([]workspace.Run, error)
	Find(ctx context.Context, q workspace.Query) (*workspace.Found, error)
	Log(ctx context.Context, key manifest.Key, runID string, w io.Writer, follow bool) error

	PullState(ctx context.Context, key manifest.Key, version int64) ([]byte, error)
	PullFiles(ctx context.Context, key manifest.Key, version int64) ([]byte, error)
	PushState(ctx context.Context, key manifest.Key, doc []byte, force bool) error
	StateHistory(ctx context.Context, key manifest.Key) ([]state.StateInfo, error)
	RestoreState(ctx context.Context, key manifest.Key, version int64) error

	IssueToken(ctx context.Context, r access.Request) (token access.Token, secret string, err error)
	Tokens(ctx context.Context) ([]access.Token, error)
	RevokeToken(ctx context.Context, name string) error
	AuditSince(ctx context.Context, namespace string, since time.Time, limit int) ([]access.Entry, error)
	Issuer(ctx context.Context) (*issuer.Documents, error)
	Workers(ctx context.Context) ([]client.Worker, error)
	CheckStore(ctx context.Context) (state.Report, error)
	Prune(ctx context.Context) (removed int, err error)
	io.Closer
}
