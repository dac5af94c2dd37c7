package workspace_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

func TestRefreshingForEverKeepsTheStoreSmallAndTheAppliesOnRecord(t *testing.T) {
	w := newWorld(t)
	e := w.engine(func(o *workspace.Options) { o.Retention.Runs = 5 })
	applied := apply(t, e, "a:Applied", ws("a", "refresh: {interval: 1m}"))[0].RunID
	mostObjects := func(refreshes int) (most int) {
		for range refreshes {
			w.advance(time.Minute)
			tick(t, e, "a", "NoChanges")
			most = max(most, len(must(w.backend.List(t.Context(), "", "", 0))))
		}
		return most
	}
	if early, late := mostObjects(199), mostObjects(400); late > early*5/4 {
		t.Errorf("the store grew from %d to %d objects", early, late)
	}
	var log strings.Builder
	expect(t, e.Log(t.Context(), key("a"), applied, &log, false), nil)
	expect(t, strings.Contains(log.String(), "thing.it"), true)
}

func TestPruneSparesTheSnapshotThatADestroyNeeds(t *testing.T) {
	w := newWorld(t)
	w.now = time.Now() // the backend dates its objects by the real clock
	e := w.engine()
	local := func(content, fields string) string {
		expect(t, e.PutSnapshot(t.Context(), "default", digestOf(content), strings.NewReader(content)), nil)
		return strings.Replace(ws("a", fields), "'oci://registry.test/m'", "./m, digest: '"+digestOf(content)+"'", 1)
	}
	apply(t, e, "a:Applied", local("unused", ""))
	apply(t, e, "a:Applied", local("applied", ""))
	apply(t, e, "a:Waiting/AwaitingApproval", local("waiting", "approval: manual"))
	kept := func() (names string) {
		must(e.Prune(t.Context()))
		for _, content := range []string{"unused", "applied", "waiting"} {
			if must(e.HasSnapshot(t.Context(), "default", digestOf(content))) {
				names += content + " "
			}
		}
		return names
	}
	expect(t, kept(), "unused applied waiting ")
	w.advance(8 * 24 * time.Hour)
	expect(t, kept(), "applied waiting ")
}

// distant adds a bucket's latency to each request, and counts them.
type distant struct {
	state.Backend
	latency  atomic.Int64
	requests atomic.Int64
}

func (d *distant) travel() {
	d.requests.Add(1)
	time.Sleep(time.Duration(d.latency.Load()))
}

func (d *distant) Create(ctx context.Context, name string, content io.Reader) error {
	d.travel()
	return d.Backend.Create(ctx, name, content)
}

func (d *distant) Open(ctx context.Context, name string) (io.ReadCloser, state.Object, error) {
	d.travel()
	return d.Backend.Open(ctx, name)
}

func (d *distant) List(ctx context.Context, prefix, after string, limit int) ([]state.Object, error) {
	d.travel()
	return d.Backend.List(ctx, prefix, after, limit)
}

// BenchmarkUnchangedFleet opens a store whose every request takes 30 ms, and applies 300
// Workspaces, three children to a parent, that have not changed.
func BenchmarkUnchangedFleet(b *testing.B) {
	w := newWorld(b)
	bucket := &distant{Backend: w.backend}
	w.backend = bucket
	documents := []string{ws("w0", "")}
	for i := 1; i < 300; i++ {
		documents = append(documents, ws(fmt.Sprint("w", i), childOf(fmt.Sprint("w", (i-1)/3))))
	}
	fleet := bundle(b, documents...)
	must(w.engine().Apply(b.Context(), fleet, workspace.ApplyOptions{}))
	w.started()
	bucket.latency.Store(int64(30 * time.Millisecond))
	bucket.requests.Store(0)
	for b.Loop() {
		if report := must(w.engine().Apply(b.Context(), fleet, workspace.ApplyOptions{})); report.Failed() || len(w.started()) > 0 {
			b.Fatal(summary(report, nil))
		}
	}
	b.ReportMetric(float64(bucket.requests.Load())/float64(b.N), "requests/op")
}
