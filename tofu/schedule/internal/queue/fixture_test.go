package queue_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/queue"
	"github.com/nigari-dev/nigari/tofu/workspace"
)

// runTime is how long a run of the model takes.
const runTime = 10 * time.Second

// model is a store of Workspaces whose runs only take time, and make their children due
// in the way that new outputs do: unseen by anything but Reconcile.
type model struct {
	*queue.Scheduler
	stop func()

	mu      sync.Mutex
	members map[manifest.Key]*member
	feed    []workspace.Ref
	started []start
	checks  int
	fault   error
	maxRuns map[string]int
	told    []string // "NAME: MESSAGE" for each report
}

type member struct {
	workspace.Schedule
	outdated bool // an input changed
	stuck    bool // it stays due
	running  bool
	interval time.Duration
}

type start struct {
	name        string
	at          time.Time
	interrupted bool
}

func key(name string) manifest.Key {
	if namespace, name, ok := strings.Cut(name, "/"); ok {
		return manifest.Key{Namespace: namespace, Name: name}
	}
	return manifest.Key{Namespace: "default", Name: name}
}

func ref(name string) workspace.Ref {
	return workspace.Ref{Kind: manifest.KindWorkspace, Key: key(name)}
}

// newModel takes "NAME PARENT..." for each Workspace.
func newModel(lines ...string) *model {
	m := &model{members: map[manifest.Key]*member{}, maxRuns: map[string]int{}}
	for _, line := range lines {
		names := strings.Fields(line)
		w := &member{}
		for _, parent := range names[1:] {
			w.Parents, w.Uses = append(w.Parents, key(parent)), append(w.Uses, ref(parent))
		}
		m.members[key(names[0])] = w
	}
	return m
}

// schedule starts a scheduler, and returns when it is at rest.
func (m *model) schedule(t *testing.T, o queue.Options) *model {
	o.Reconcile = m.reconcile
	m.Scheduler = queue.New(o)
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { m.Run(ctx, m) })
	m.stop = func() { cancel(); wg.Wait() }
	t.Cleanup(m.stop)
	synctest.Wait()
	return m
}

func (m *model) edit(change func(*member), names ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		change(m.members[key(name)])
	}
}

// write edits Workspaces one by one, as this process would.
func (m *model) write(change func(*member), names ...string) {
	for _, name := range names {
		m.edit(change, name)
		m.Changed(ref(name))
		synctest.Wait()
	}
}

func due(w *member)       { w.Due = true }
func requested(w *member) { w.Due, w.Requested = true, true }
func outdated(w *member)  { w.outdated = true }

// after lets time pass, and returns the runs that have started so far.
func (m *model) after(d time.Duration) []string {
	time.Sleep(d)
	synctest.Wait()
	m.mu.Lock()
	defer m.mu.Unlock()
	var names []string
	for _, s := range m.started {
		names = append(names, s.name)
	}
	return names
}

func (m *model) Keys(context.Context, string, string) ([]manifest.Key, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Keys(m.members)), m.fault
}

func (m *model) Changes(context.Context, string) ([]workspace.Ref, string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	refs := m.feed
	m.feed = nil
	return refs, "cursor", m.fault
}

func (m *model) Schedule(_ context.Context, k manifest.Key) (*workspace.Schedule, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.members[k] == nil {
		return nil, workspace.ErrNotFound
	}
	return new(m.members[k].Schedule), m.fault
}

func (m *model) Object(_ context.Context, ref workspace.Ref) (*manifest.Set, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maxRuns, ok := m.maxRuns[ref.Key.Name]
	if !ok {
		return nil, workspace.ErrNotFound
	}
	return &manifest.Set{Namespaces: []*manifest.Namespace{{Spec: manifest.NamespaceSpec{MaxRuns: maxRuns}}}}, m.fault
}

func (m *model) ReportQueued(_ context.Context, k manifest.Key, message string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.told = append(m.told, k.Name+": "+message)
	return nil
}

// limit sets a namespace's maxRuns, as this process would.
func (m *model) limit(namespace string, maxRuns int) {
	m.mu.Lock()
	m.maxRuns[namespace] = maxRuns
	m.mu.Unlock()
	m.Changed(workspace.Ref{Kind: manifest.KindNamespace, Key: manifest.Key{Name: namespace}})
	synctest.Wait()
}

func (m *model) reconcile(ctx context.Context, k manifest.Key) (workspace.Result, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.checks++
	w := m.members[k]
	switch {
	case m.fault != nil:
		return workspace.Result{}, m.fault
	case w == nil:
		return workspace.Result{}, workspace.ErrNotFound
	case w.running:
		panic("two runs of " + k.Name)
	case w.stuck, !w.Due && !w.outdated && (w.NextRunAt.IsZero() || w.NextRunAt.After(time.Now())):
		return workspace.Result{Outcome: workspace.Unchanged}, nil
	}
	for _, child := range m.members {
		if w.Deleting && slices.Contains(child.Parents, k) {
			w.Due, w.outdated = false, true
			return workspace.Result{Outcome: workspace.Waiting}, nil
		}
	}
	w.Due, w.Requested, w.outdated, w.running = false, false, false, true
	run := len(m.started)
	m.started = append(m.started, start{name: k.Name, at: time.Now()})
	m.mu.Unlock()
	select {
	case <-time.After(runTime):
	case <-ctx.Done():
	}
	m.mu.Lock()
	w.running, m.started[run].interrupted = false, ctx.Err() != nil
	if w.NextRunAt = (time.Time{}); w.interval > 0 {
		w.NextRunAt = time.Now().Add(w.interval)
	}
	if w.Deleting {
		delete(m.members, k)
	}
	for _, child := range m.members {
		// A member of a cycle has no outputs for its parent.
		if slices.Contains(child.Parents, k) && !slices.ContainsFunc(w.Parents, func(p manifest.Key) bool { return m.members[p] == child }) {
			child.outdated = true
		}
	}
	return workspace.Result{Outcome: workspace.Applied, RunID: "run"}, nil
}

// starts returns a copy of the runs so far, since one may end while the test looks.
func (m *model) starts() []start {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.started)
}
