//go:build unix

package server_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/server"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

const (
	fleetSize, tenants = 10_000, 10
	// meanSweep is the time between two checks of a Workspace, at the default interval.
	meanSweep = 45 * time.Minute
)

func member(i int) string { return fmt.Sprintf("t%d/w%04d", i%tenants, i/tenants) }

// largeStore returns a directory with an applied fleet, in which each tenant has a tree.
// Filling one takes minutes, so NIGARI_BENCH_STORE may name a place to keep it between runs.
func largeStore(b *testing.B) state.Backend {
	dir := must(filestate.Open(cmp.Or(os.Getenv("NIGARI_BENCH_STORE"), b.TempDir())))
	if _, err := state.Open(b.Context(), dir, state.Options{}); err == nil {
		return dir
	}
	ctx, memory, tofu := b.Context(), state.NewMemory(), new(fakeTofu).scripted()
	e := workspace.New(workspace.Options{Store: must(state.Open(ctx, memory, state.Options{Create: true})), Modules: tofu, Executor: tofu})
	for tenant := range tenants {
		var manifests []string
		for n := range fleetSize / tenants {
			spec := "refresh: {interval: 24h}, outputs: {readers: ['*', {token: '*'}]}"
			if n > 0 {
				spec += fmt.Sprintf(", varsFrom: [{varName: in, workspaceOutputRef: {name: w%04d, output: out}}]", (n-1)/3)
			}
			manifests = append(manifests, ws(member(n*tenants+tenant), spec))
		}
		if err := must(e.Apply(ctx, bundle(manifests...), workspace.ApplyOptions{})).Err(); err != nil {
			b.Fatal(err)
		}
	}
	for _, news := range must(e.Store().Blobs(ctx, "feed/", "", 0)) { // as ten minutes later
		if err := e.Store().DeleteBlob(ctx, news.Name); err != nil {
			b.Fatal(err)
		}
	}
	if err := state.Copy(ctx, memory, dir, nil); err != nil {
		b.Fatal(err)
	}
	return dir
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkServer serves 10,000 Workspaces from a directory. OpenTofu is faked, so the figures
// are nigari's own. The clients share the process and its cores.
func BenchmarkServer(b *testing.B) {
	steps := make(chan time.Time, 16)
	parent, child := key(member(tenants*332)), key(member(tenants*997))
	o := setup{backend: largeStore(b), bare: true, limits: server.Limits{Rate: 1e6}, tofu: &fakeTofu{hook: func(step string, k manifest.Key) {
		if step == "apply" && k == parent || step == "plan" && k == child {
			steps <- time.Now()
		}
	}}}
	change := func(s *site) *workspace.Operation {
		spec := fmt.Sprintf("vars: {in: v%d}", time.Now().UnixNano())
		return must(s.admin.Workspaces().Put(s.Context(), bundle(ws(member(tenants*332), spec)).Set.Workspaces[0], client.WriteOptions{})).Operation
	}

	b.Run("FirstRunAfterRestart", func(b *testing.B) {
		var total, busy time.Duration
		for b.Loop() {
			began, before := time.Now(), processorTime()
			s := start(b, o)
			op := change(s)
			total += (<-steps).Sub(began)
			busy += processorTime() - before
			s.wait(s.admin, op)
			<-steps
			s.stop()
		}
		b.ReportMetric(total.Seconds()/float64(b.N), "s/restart")
		b.ReportMetric(busy.Seconds()/float64(b.N), "core-s/restart")
	})

	debug.FreeOSMemory()
	began := processorTime()
	s := start(b, o)
	for c, start := s.scheduler.Census(), time.Now(); c.Total < fleetSize || c.Queued+c.Running > 0; c = s.scheduler.Census() {
		if time.Sleep(500 * time.Millisecond); time.Since(start) > meanSweep {
			b.Fatalf("the first sweep has not ended: %+v", c)
		}
	}
	sweep := processorTime() - began

	b.Run("Idle", func(b *testing.B) {
		before := processorTime()
		for b.Loop() {
			time.Sleep(20 * time.Second)
		}
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		b.ReportMetric(float64(m.Sys-m.HeapReleased)/1e6, "MB")
		b.ReportMetric(100*float64(processorTime()-before)/float64(b.Elapsed()), "%core-at-rest")
		b.ReportMetric(100*float64(sweep)/float64(meanSweep), "%core-for-sweeps")
	})

	viewer := s.token(fmt.Sprint("viewer-", time.Now().UnixNano()), auth.Grant{Role: auth.Viewer, Namespaces: []string{auth.AllNamespaces}})
	for name, path := range map[string]string{"PageOfAll": "workspaces", "PageOfATenant": "namespaces/t3/workspaces"} {
		b.Run(name, func(b *testing.B) {
			before := processorTime()
			defer func() { b.ReportMetric((processorTime()-before).Seconds()*1000/float64(b.N), "core-ms/op") }()
			for b.Loop() {
				if a := s.raw(viewer, "GET /api/v1/"+path, ""); a.status != http.StatusOK {
					b.Fatal(a.body)
				}
			}
		})
	}

	for _, producers := range []int{10, fleetSize} {
		b.Run(fmt.Sprint("OutputsOf", producers), func(b *testing.B) {
			const clients = 32
			web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
			defer web.CloseIdleConnections()
			var wg sync.WaitGroup
			before := processorTime()
			for c := range clients {
				wg.Go(func() {
					for i := c; i < b.N; i += clients {
						k := key(member(i % producers))
						r := must(http.NewRequest(http.MethodGet, s.url+"/api/v1/namespaces/"+k.Namespace+"/workspaces/"+k.Name+"/outputs", nil))
						r.Header.Set("Authorization", "Bearer "+viewer)
						response := must(web.Do(r)) //nolint:bodyclose // it is, below
						must(io.Copy(io.Discard, response.Body))
						if response.Body.Close(); response.StatusCode != http.StatusOK && k != parent {
							b.Errorf("%v: %s", k, response.Status)
						}
					}
				})
			}
			wg.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "reads/s")
			b.ReportMetric(float64(b.N)/(processorTime()-before).Seconds(), "reads/core-s")
		})
	}

	// From when the parent's outputs are read, before they are stored, until the child's
	// directory is asked for. An op is also the PUT that starts the parent.
	b.Run("ChildAfterParent", func(b *testing.B) {
		var gaps []time.Duration
		for b.Loop() {
			change(s)
			published := <-steps
			gaps = append(gaps, (<-steps).Sub(published))
			s.settle()
		}
		slices.Sort(gaps)
		b.ReportMetric(gaps[len(gaps)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(gaps[len(gaps)-1].Seconds()*1000, "worst-ms")
	})
}
