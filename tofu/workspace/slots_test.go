package workspace_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// crowd is an engine whose plans hang until they are let go. Its Workspaces are called NAMESPACE/NAME.
type crowd struct {
	*workspace.Engine
	t     *testing.T
	calls sync.WaitGroup

	mu      sync.Mutex
	hanging map[string]chan struct{}
	told    map[string]string
}

func newCrowd(t *testing.T, parallelism, spare int) *crowd {
	w, c := newWorld(t), &crowd{t: t, hanging: map[string]chan struct{}{}, told: map[string]string{}}
	w.onPlan = func(ctx context.Context, job workspace.Job) error {
		released := make(chan struct{})
		c.mu.Lock()
		c.hanging[job.Workspace.Namespace+"/"+job.Workspace.Name] = released
		c.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
		}
		return ctx.Err()
	}
	c.Engine = w.engine(func(o *workspace.Options) { o.Parallelism, o.SpareSlots = parallelism, spare })
	t.Cleanup(c.calls.Wait)
	return c
}

type engineCall func(context.Context, *workspace.Bundle, workspace.ApplyOptions) (workspace.Report, error)

// begin calls Apply or Plan for each Workspace in turn, and waits for none.
func (c *crowd) begin(call engineCall, names ...string) {
	for _, full := range names {
		namespace, name, _ := strings.Cut(full, "/")
		b := bundle(c.t, ws(name, ""))
		b.Set.Workspaces[0].Metadata.Namespace = namespace
		observe := func(e workspace.Event) {
			c.mu.Lock()
			defer c.mu.Unlock()
			if e.Phase == workspace.PhaseQueued {
				c.told[full] = e.Message
			}
		}
		c.calls.Go(func() {
			_, _ = call(c.t.Context(), b, workspace.ApplyOptions{Caller: workspace.Caller{Observe: observe}})
		})
		synctest.Wait()
	}
}

func (c *crowd) release(name string) {
	c.mu.Lock()
	close(c.hanging[name])
	delete(c.hanging, name)
	c.mu.Unlock()
	synctest.Wait()
}

func (c *crowd) running() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var names []string
	for name := range c.hanging {
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// behind returns what a Workspace is told once it has waited for a while.
func (c *crowd) behind(name string) string {
	time.Sleep(5 * time.Second)
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.told[name]
}

func TestANamespaceWithNoRunGetsASpareSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2, 2)
		c.begin(c.Apply, "noisy/a", "noisy/b", "noisy/c", "shop/a", "shop/b")
		c.begin(c.Plan, "blog/a", "bank/a")
		expect(t, c.running(), "blog/a noisy/a noisy/b shop/a")
		expect(t, c.behind("noisy/c"), "queued for a free slot, behind a, b and 2 runs of other namespaces")
		expect(t, c.behind("bank/a"), "queued for a free slot, behind 4 runs of other namespaces")

		c.release("noisy/a")
		expect(t, c.running(), "bank/a blog/a noisy/b shop/a")
		c.release("bank/a")
		c.release("blog/a")
		expect(t, c.running(), "noisy/b shop/a")
		c.release("shop/a")
		expect(t, c.running(), "noisy/b shop/b")
	})
}

func TestWithNoSpareSlotsParallelismIsTheWholeBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 1, 0)
		c.begin(c.Apply, "noisy/a", "shop/a")
		expect(t, c.running(), "noisy/a")
	})
}

func TestMaxRunsBoundsAppliesAndPlansTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 8, 0)
		apply(t, c.Engine, "", object("Namespace", "shop", "spec: {maxRuns: 2}"))
		c.begin(c.Plan, "shop/a")
		c.begin(c.Apply, "shop/b", "shop/c", "blog/a")
		expect(t, c.running(), "blog/a shop/a shop/b")
		expect(t, c.behind("shop/c"), "queued behind a, b: its namespace has maxRuns: 2")
		c.release("shop/a")
		expect(t, c.running(), "blog/a shop/b shop/c")
	})
}

func TestANamespacesTimeoutIsForWorkspacesThatGiveNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCrowd(t, 2, 0)
		all := bundle(t, object("Namespace", "default", "spec: {timeout: 1m}"), ws("none", ""), ws("own", "timeout: 2m"))
		for i, result := range must(c.Apply(t.Context(), all, workspace.ApplyOptions{})) {
			if want := fmt.Sprintf("its timeout of %dm", i+1); !strings.HasSuffix(result.Message, want) {
				t.Errorf("%s: %q; want %q", result.Key, result.Message, want)
			}
		}
	})
}

func TestANamespacesLimitsMakeNoRunDue(t *testing.T) {
	e := newWorld(t).engine()
	apply(t, e, "a:Applied", ws("a", ""))
	expect(t, e.Put(t.Context(), bundle(t, object("Namespace", "default", "spec: {maxRuns: 1, timeout: 1h}")), workspace.Caller{}), nil)
	tick(t, e, "a", "Unchanged")
}

func TestOnlyTheFirstReportOfAQueuedRequestIsAnEvent(t *testing.T) {
	e := newWorld(t).engine()
	op := must(e.Submit(t.Context(), workspace.Work{Apply: &workspace.ApplyWork{Bundle: bundle(t, ws("a", ""))}}, workspace.Caller{}))
	for _, message := range []string{"behind b", "behind c"} {
		expect(t, e.ReportQueued(t.Context(), key("a"), message), nil)
	}
	expect(t, e.ReportQueued(t.Context(), manifest.Key{Namespace: "default", Name: "missing"}, "behind b"), nil)
	drain(t, e, op)
	var got []string
	for _, event := range must(e.Poll(t.Context(), op.ID, "")).Events[:3] {
		got = append(got, string(event.Phase)+" "+event.Message)
	}
	expect(t, strings.Join(got, ","), "queued ,queued behind b,preparing ")
}
