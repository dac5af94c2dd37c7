package temporal

import (
	"context"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule"
)

// errVisit stands for every error in a history, since the real one could quote a module.
// The worker has logged that one, and "benign" keeps the SDK from logging each try again.
func errVisit() error {
	return temporal.NewApplicationErrorWithOptions("the workspace could not be reconciled; the worker's log says why", "",
		temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
}

// partitions is how many a task queue has by default. With fewer pollers, tasks wait to be forwarded.
const partitions = 4

func (b *broker) Serve(ctx context.Context, q schedule.Queue, s schedule.Service) error {
	failed := make(chan error, 1)
	w := worker.New(b.client, taskQueue(q), worker.Options{
		MaxConcurrentActivityExecutionSize: s.Parallelism,
		MaxConcurrentActivityTaskPollers:   partitions,
		MaxConcurrentWorkflowTaskPollers:   2 * partitions, // half of them poll its own, sticky queue
		WorkerStopTimeout:                  longestVisit,
		MaxHeartbeatThrottleInterval:       s.Lease / 4,
		OnFatalError:                       func(err error) { failed <- err },
	})
	w.RegisterWorkflowWithOptions(follow(s.Lease), workflow.RegisterOptions{Name: workflowName})
	w.RegisterActivityWithOptions(reconcile(s), activity.RegisterOptions{Name: activityName})
	defer w.Stop()
	if err := w.Start(); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// reconcile returns the activity. It ignores the end of its context, which comes when Temporal
// is down or has forgotten it: that is no reason to interrupt an apply, and a second try waits
// for the store's lock.
func reconcile(service schedule.Service) func(context.Context, standing) (standing, error) {
	return func(ctx context.Context, s standing) (standing, error) {
		var visit schedule.Visit
		done := make(chan error)
		// Apart from the SDK's goroutine, so that the text of a panic is not recorded either.
		go func() {
			var err error
			visit, err = service.Visit(manifest.Key{Namespace: s.Namespace, Name: s.Name})
			done <- err
		}()
		// The timeout was set by whichever worker ran the workflow.
		pulse := time.NewTicker(max(activity.GetInfo(ctx).HeartbeatTimeout/4, 100*time.Millisecond))
		defer pulse.Stop()
		for {
			select {
			case <-pulse.C:
				activity.RecordHeartbeat(ctx)
			case err := <-done:
				if err != nil {
					return s, errVisit()
				}
				s.Ran, s.Declined, s.Next = visit.Ran, visit.Declined, visit.Next
				return s, nil
			}
		}
	}
}
