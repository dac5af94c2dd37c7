package workspace

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nigari-dev/nigari/dag"
	"github.com/nigari-dev/nigari/internal/batch"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/async"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/deciding"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
)

// walk visits the chosen Workspaces in the order of an acyclic graph. It goes on below one
// that failed, so that each descendant can record why it does not run.
func (e *Engine) walk(ctx context.Context, f *catalog.Fleet, g *dag.Graph[manifest.Key], chosen sets.Keys, caller Caller,
	visit func(context.Context, manifest.Key, deciding.Position) (Result, error),
) Report {
	if len(chosen) == 0 {
		return nil
	}
	ctx, end := batch.Begin(ctx)
	defer end()
	order, _ := g.Order()
	order = slices.DeleteFunc(order, func(key manifest.Key) bool { return !chosen[key] })
	for _, key := range order {
		deciding.Tell(caller, Event{Key: key, Phase: PhaseQueued})
	}
	var mu sync.Mutex
	results := map[manifest.Key]Result{}
	finish := func(key manifest.Key, result Result, err error) {
		result = deciding.ResultAfter(result, key, err)
		if blocked, ok := errors.AsType[*dag.BlockedError[manifest.Key]](err); ok {
			result.Outcome, result.Reason = Blocked, manifest.ReasonDependencyNotReady
			result.Message = phrase.NameFrom(key.Namespace, blocked.Failed) + " did not finish"
			result.Details = &manifest.Details{Related: []manifest.Key{blocked.Failed}}
		} else if err != nil && ctx.Err() != nil && result.RunID == "" {
			result = deciding.Withdrawn(key)
		}
		mu.Lock()
		results[key] = result
		mu.Unlock()
		deciding.Tell(caller, Event{Key: key, Phase: PhaseDone, Result: &result})
	}

	chain := e.chains(ctx, g, chosen)
	err := g.Walk(ctx, 2*async.Width+e.options.Parallelism, func(ctx context.Context, key manifest.Key) error {
		if !chosen[key] {
			return nil
		}
		result, err := visit(ctx, key, deciding.Position{Cycle: f.Cycles[key], Fleet: f, Chain: func() time.Duration { return chain(key) }})
		finish(key, result, err)
		if ctx.Err() == nil {
			return err
		}
		return nil // so that its descendants count as interrupted, not as blocked
	})
	if unfinished, ok := errors.AsType[*dag.WalkError[manifest.Key]](err); ok {
		for _, node := range slices.Concat(unfinished.Failed, unfinished.Skipped) {
			if _, done := results[node.Node]; chosen[node.Node] && !done {
				finish(node.Node, Result{}, node.Err)
			}
		}
	}
	report := make(Report, len(order))
	for i, key := range order {
		report[i] = results[key]
	}
	return report
}

// chains returns a function that estimates, from recorded durations, the longest chain of
// runs that starts at a Workspace. It reads them only when it is first asked.
func (e *Engine) chains(ctx context.Context, g *dag.Graph[manifest.Key], chosen sets.Keys) func(manifest.Key) time.Duration {
	estimate := sync.OnceValue(func() map[manifest.Key]time.Duration {
		order, _ := g.Order()
		// An estimate only orders the work, so one that cannot be read is left at the least.
		durations, _ := async.Each(ctx, order, func(ctx context.Context, key manifest.Key) (time.Duration, error) {
			if !chosen[key] {
				return 0, nil
			}
			if _, l, err := e.db.ReadLedger(ctx, key); err == nil && l.Duration > 0 {
				return l.Duration, nil
			}
			return time.Second, nil
		})
		chains := map[manifest.Key]time.Duration{}
		for i, key := range slices.Backward(order) {
			for _, child := range g.Children(key) {
				chains[key] = max(chains[key], chains[child])
			}
			chains[key] += durations[i]
		}
		return chains
	})
	return func(key manifest.Key) time.Duration { return estimate()[key] }
}
