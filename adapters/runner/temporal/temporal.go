// Package temporal lets `nigari serve` and `nigari worker` share their work through Temporal.
// It is the only package that links Temporal's SDK. A program hands it to the commands:
//
//	os.Exit(runner.Main(version, runner.WithTemporal(temporal.Dial)))
//
// Each Workspace has one workflow, which wakes on a signal or a timer, and has a worker of
// its pool reconcile it. Its history holds the Workspace's name and times, and nothing that
// the store could not tell again. docs/cluster.md says how to run a cluster.
package temporal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc/codes"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
)

// Dial is for runner.WithTemporal. It does not wait for Temporal to answer.
func Dial(c schedule.Connection) (schedule.Broker, error) {
	o := client.Options{
		HostPort: c.Address, Namespace: cmp.Or(c.Namespace, client.DefaultNamespace),
		ConnectionOptions: client.ConnectionOptions{TLS: c.TLS},
		Logger:            log.NewStructuredLogger(slog.New(quiet{c.Logger.Handler()})),
	}
	if c.APIKey != "" {
		o.Credentials = client.NewAPIKeyStaticCredentials(c.APIKey)
	}
	lazy, err := client.NewLazyClient(o)
	if err != nil {
		return nil, err
	}
	return &broker{lazy, o.Namespace}, nil
}

type broker struct {
	client    client.Client
	namespace string
}

func (b *broker) Close() { b.client.Close() }

func (b *broker) Check(ctx context.Context) error {
	_, err := b.client.WorkflowService().DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: b.namespace})
	if err == nil {
		return nil
	}
	switch serviceerror.ToStatus(err).Code() {
	case codes.NotFound:
		return &outage{"Temporal has no such namespace", err}
	case codes.Unauthenticated, codes.PermissionDenied:
		return &outage{"Temporal refuses the credentials", err}
	}
	return &outage{"Temporal cannot be reached", err}
}

// outage keeps addresses, and Temporal's own words, out of its text.
type outage struct {
	text  string
	cause error
}

func (o *outage) Error() string { return o.text }
func (o *outage) Unwrap() error { return o.cause }

// taskQueue has the store's ID, so that stores can share a namespace of Temporal's.
func taskQueue(q schedule.Queue) string {
	root := "nigari"
	if q.Spare {
		root = "nigari-spare"
	}
	return path.Join(root, q.Store, q.Pool)
}

// Wake waits for the execution that takes the signal: that ends only after a later visit.
func (b *broker) Wake(ctx context.Context, q schedule.Queue, key manifest.Key) (bool, error) {
	id := fmt.Sprintf("%s:%s", taskQueue(q), key)
	execution, err := b.client.SignalWithStartWorkflow(ctx, id, wakeSignal, nil,
		client.StartWorkflowOptions{TaskQueue: taskQueue(q)}, workflowName, standing{Namespace: key.Namespace, Name: key.Name})
	if err != nil {
		return false, err
	}
	var end standing
	err = execution.GetWithOptions(ctx, &end, client.WorkflowRunGetOptions{DisableFollowingRuns: true})
	if next, ok := errors.AsType[*workflow.ContinueAsNewError](err); ok {
		err = converter.GetDefaultDataConverter().FromPayloads(next.Input, &end)
	}
	if err == nil && end.Declined {
		err = schedule.ErrDeclined
	}
	return end.Ran, err
}

func (b *broker) Backlog(ctx context.Context, q schedule.Queue) (int, error) {
	answer, err := b.client.WorkflowService().DescribeTaskQueue(ctx, &workflowservice.DescribeTaskQueueRequest{
		Namespace: b.namespace, TaskQueue: &taskqueue.TaskQueue{Name: taskQueue(q)},
		TaskQueueType: enums.TASK_QUEUE_TYPE_ACTIVITY, ReportStats: true,
	})
	return int(answer.GetStats().GetApproximateBacklogCount()), err
}

// quiet logs all but the SDK's errors at the debug level: it warns of each failed poll, and
// an outage is logged once by whoever checks.
type quiet struct{ slog.Handler }

func demote(level slog.Level) slog.Level {
	if level < slog.LevelError {
		return slog.LevelDebug
	}
	return level
}

func (q quiet) Enabled(ctx context.Context, level slog.Level) bool {
	return q.Handler.Enabled(ctx, demote(level))
}

func (q quiet) Handle(ctx context.Context, r slog.Record) error {
	r.Level = demote(r.Level)
	return q.Handler.Handle(ctx, r)
}

func (q quiet) WithAttrs(attrs []slog.Attr) slog.Handler { return quiet{q.Handler.WithAttrs(attrs)} }
