package server_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/test/testbill"
	"github.com/nigari-dev/nigari/internal/test/testreplay"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/gitops"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/notify"
	"github.com/nigari-dev/nigari/tofu/schedule"
	"github.com/nigari-dev/nigari/tofu/server"
	"github.com/nigari-dev/nigari/tofu/workspace"
	"github.com/nigari-dev/nigari/tofu/workspace/workspacetest"
)

// metered is a server whose requests to the store are counted. It is for a synctest bubble, whose
// clock moves only when all is at rest.
type metered struct {
	*testing.T
	meter *testbill.Meter
	tofu  *workspacetest.Tofu
	// replays are off until a test gives them an answer.
	replays testreplay.Executor
	engine  *workspace.Engine
	tokens  *access.Tokens
	server  *server.Server
	wg      sync.WaitGroup
}

func meter(t *testing.T, test func(*metered)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		m := &metered{T: t, meter: &testbill.Meter{Backend: state.NewMemory()}, tofu: &workspacetest.Tofu{}}
		m.replays.Executor = m.tofu
		t.Cleanup(m.wg.Wait)
		m.engine = m.open(m.meter)
		m.tokens = access.NewTokens(m.engine.Store(), access.Options{})
		m.server = must(server.New(server.Options{
			Engine: m.engine, Tokens: m.tokens, Authenticator: must(access.NewAuthenticator(m.tokens, access.AuthenticatorOptions{AdminToken: adminToken})),
		}))
		test(m)
	})
}

func (m *metered) open(b state.Backend) *workspace.Engine {
	return workspace.New(workspace.Options{Store: must(state.Open(m.Context(), b, state.Options{Create: true})), Executor: &m.replays, Modules: m.tofu})
}

// other is another process on the same store. Its requests are not counted.
func (m *metered) other() *workspace.Engine { return m.open(m.meter.Backend) }

// serve starts all else that `nigari serve` does.
func (m *metered) serve() {
	sender := must(notify.New(notify.Options{}))
	m.Cleanup(must(sender.Start(m.Context(), m.engine)))
	m.wg.Go(func() { schedule.New(m.engine, schedule.Options{Sweep: *idleSweep}).Run(m.Context()) })
	m.wg.Go(func() { gitops.New(m.engine, gitops.Options{Dir: m.TempDir()}).Run(m.Context()) })
}

// during returns the bill of some time, in which the test does nothing.
func (m *metered) during(period time.Duration) testbill.Bill {
	m.meter.Take()
	time.Sleep(period)
	return m.meter.Take()
}

func fleetOf(namespace string, n int, version string) *workspace.Bundle {
	set := &manifest.Set{}
	for i := range n {
		w := &manifest.Workspace{Metadata: manifest.Metadata{Namespace: namespace, Name: fmt.Sprint("w", i)}}
		w.Spec.Module.Source = "oci://registry.test/m"
		w.Spec.Module.Tag = version
		set.Add(w)
	}
	return &workspace.Bundle{Set: set}
}

func (m *metered) apply(e *workspace.Engine, b *workspace.Bundle) {
	m.Helper()
	if report := must(e.Apply(m.Context(), b, workspace.ApplyOptions{})); report.Failed() {
		m.Error(report)
	}
}

func (m *metered) ask(w http.ResponseWriter, method, path, token, cacheControl string) {
	r := httptest.NewRequestWithContext(m.Context(), method, "/api/v1/"+path, nil)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Cache-Control", cacheControl)
	m.server.ServeHTTP(w, r)
}

// get asks as the console does.
func (m *metered) get(path, token string) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	m.ask(w, http.MethodGet, path, token, "max-stale")
	return w
}

func (m *metered) shows(text string) bool {
	return strings.Contains(m.get("graph", adminToken).Body.String(), text)
}

// tab follows the changes, as an open page does.
type tab struct {
	*httptest.ResponseRecorder
	mu      sync.Mutex
	changes int
	ended   bool
}

func (t *tab) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.changes += strings.Count(string(p), `"changed":true`)
	return len(p), nil
}

// look lets two seconds pass, and says what the tab has heard since the last call.
func (t *tab) look() (changes int, ended bool) {
	time.Sleep(2 * time.Second)
	synctest.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	changes, t.changes = t.changes, 0
	return changes, t.ended
}

func (m *metered) openTab(name, namespace string) (*tab, string) {
	grant := auth.Grant{Role: auth.Viewer, Namespaces: []string{namespace}}
	_, secret, err := m.tokens.Issue(m.Context(), auth.Root("root"), access.Request{Name: name, Grant: grant, Lifetime: time.Hour})
	t := &tab{ResponseRecorder: httptest.NewRecorder()}
	m.wg.Go(func() {
		m.ask(t, http.MethodGet, "changes", secret, "")
		t.mu.Lock()
		defer t.mu.Unlock()
		t.ended = true
	})
	if changes, _ := t.look(); err != nil || changes == 0 {
		m.Fatalf("no first line: %v, %d", err, t.Code)
	}
	t.look()
	t.look()
	return t, secret
}

var (
	idleFleet = flag.Int("fleet", 1, "the Workspaces of the idle server")
	idleSweep = flag.Duration("sweep", time.Hour, "its sweep interval")
)

func TestAnIdleServerCostsUnderTwoDollarsAMonth(t *testing.T) {
	meter(t, func(m *metered) {
		m.apply(m.other(), fleetOf("shop", *idleFleet, "1"))
		m.serve()
		m.during(*idleSweep)
		period := max(12*time.Hour, 3**idleSweep) // a prune is due every twelve hours
		bill := m.during(period)
		m.Logf("%+v in %s: $%.2f a month", bill, period, bill.Monthly(period))
		if bill.Monthly(period) >= 2+0.06*float64(*idleFleet-1) {
			m.Fail()
		}
	})
}

func TestATabOnUnchangedWorkspacesAsksNothingOfTheStore(t *testing.T) {
	meter(t, func(m *metered) {
		m.apply(m.other(), fleetOf("shop", 3, "1"))
		if err := m.other().Put(m.Context(), fleetOf("shop", 1000, "1"), workspace.Caller{}); err != nil {
			m.Fatal(err)
		}
		m.wg.Go(func() { // as a scheduler does
			for cursor, err := "", error(nil); err == nil; time.Sleep(time.Second) {
				_, cursor, err = m.engine.Changes(m.Context(), cursor)
			}
		})
		m.Cleanup(func() { time.Sleep(time.Second) })
		pages := func() {
			for _, path := range []string{"graph", "workspaces", "tenants", "find?text=x", "runs"} {
				if w := m.get(path, adminToken); w.Code != http.StatusOK {
					m.Fatal(path, w.Code, w.Body)
				}
			}
		}
		time.Sleep(25*time.Minute + time.Second/4) // by which the notes of the setup are pruned
		pages()
		m.meter.Take()
		if pages(); m.meter.Take() != (testbill.Bill{}) {
			m.Error("a page that is loaded again reads the store")
		}
		without := m.during(10 * time.Minute)
		open, _ := m.openTab("ann", "shop")
		with := m.during(10 * time.Minute)
		if changes, ended := open.look(); with.Lists > without.Lists || with.Gets > without.Gets+2 || changes > 0 || ended {
			m.Errorf("%+v with a tab and %+v without; it heard of %d changes, and ended: %t", with, without, changes, ended)
		}
	})
}

func TestTheViewFollowsEveryProcess(t *testing.T) {
	meter(t, func(m *metered) {
		ctx, other := m.Context(), m.other()
		m.apply(other, fleetOf("shop", 50, "1"))
		shop, _ := m.openTab("ann", "shop")
		rival, _ := m.openTab("bob", "rival")
		m.get("graph", adminToken)

		if err := m.engine.Suspend(ctx, key("shop/w0"), "mine", workspace.Caller{}); err != nil || !m.shows("mine") {
			m.Errorf("the server's own change is not there at once: %v", err)
		}
		shop.look()
		m.get("graph", adminToken)
		m.meter.Take()
		err := other.Suspend(ctx, key("shop/w1"), "theirs", workspace.Caller{})
		if changes, _ := shop.look(); err != nil || changes == 0 || !m.shows("theirs") || m.meter.Take().Lists > 5 {
			m.Errorf("another's change is not pushed, not shown, or has all read again: %v, %d", err, changes)
		}
		if changes, _ := rival.look(); changes > 0 {
			m.Error("another tenant hears of it")
		}

		_ = other.Suspend(ctx, key("shop/w2"), "just now", workspace.Caller{})
		for path, wish := range map[string]string{"graph": "no-cache", "workspaces": ""} {
			w := httptest.NewRecorder()
			if m.ask(w, http.MethodGet, path, adminToken, wish); !strings.Contains(w.Body.String(), "just now") {
				m.Errorf("%s with %q comes from the view", path, wish)
			}
		}
	})
}

func TestTheViewShowsALongRunOfAnotherProcess(t *testing.T) {
	meter(t, func(m *metered) {
		m.apply(m.other(), fleetOf("shop", 1, "1"))
		m.tofu.OnPlan = func(context.Context, workspace.Job) error { time.Sleep(5 * time.Minute); return nil }
		m.get("graph", adminToken)
		m.wg.Go(func() {
			must(m.other().Reconcile(m.Context(), key("shop/w0"), workspace.Request{Replan: true}))
		})
		for minute, want := range []bool{true, true, true, true, true, false} {
			time.Sleep(4 * time.Second)
			if m.shows(`"lock"`) != want {
				m.Errorf("in minute %d, that it runs is not %t", minute, want)
			}
			time.Sleep(56 * time.Second)
		}
	})
}

// mute stands for a process that dies between each change and its note.
type mute struct{ state.Backend }

func (b mute) Create(ctx context.Context, name string, content io.Reader) error {
	if strings.HasPrefix(name, "blobs/changes/") {
		return errors.New("killed")
	}
	return b.Backend.Create(ctx, name, content)
}

func TestTheViewMakesUpForALostNote(t *testing.T) {
	meter(t, func(m *metered) {
		ctx, dying := m.Context(), m.open(mute{m.meter.Backend})
		m.apply(m.other(), fleetOf("shop", 1, "1"))
		for reason, mend := range map[string]func(){
			"by a sweep": func() { _ = m.engine.CatchUp(ctx) },
			"by its age": func() { time.Sleep(2*time.Hour + time.Second) },
		} {
			m.get("graph", adminToken)
			m.apply(dying, fleetOf(strings.ReplaceAll(reason, " ", "-"), 1, "1"))
			if err := dying.Suspend(ctx, key("shop/w0"), reason, workspace.Caller{}); err != nil || m.shows(reason) {
				m.Fatalf("the note was not lost: %v", err)
			}
			if mend(); !m.shows(reason) || !m.shows(strings.ReplaceAll(reason, " ", "-")) {
				m.Errorf("it is not mended %s", reason)
			}
		}
	})
}

func TestATabLearnsNothingOnceItsAccessHasEnded(t *testing.T) {
	for name, end := range map[string]func(*metered){
		"revoked here": func(m *metered) { m.ask(httptest.NewRecorder(), http.MethodDelete, "tokens/ann", adminToken, "") },
		"expired":      func(*metered) { time.Sleep(time.Hour) },
		"revoked elsewhere": func(m *metered) {
			_ = access.NewTokens(m.other().Store(), access.Options{}).Revoke(m.Context(), auth.Root("root"), "ann")
			m.other().WakeFollowers(m.Context())
		},
		"revoked with no word to anyone": func(m *metered) {
			_ = access.NewTokens(m.other().Store(), access.Options{}).Revoke(m.Context(), auth.Root("root"), "ann")
			m.apply(m.other(), fleetOf("shop", 1, "1"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			meter(t, func(m *metered) {
				open, secret := m.openTab("ann", "shop")
				end(m)
				if changes, ended := open.look(); changes > 0 || !ended || m.get("graph", secret).Code != http.StatusUnauthorized {
					m.Errorf("it heard of %d changes, and ended: %t", changes, ended)
				}
			})
		})
	}
}

func TestAChangedApplyMakesFewListings(t *testing.T) {
	meter(t, func(m *metered) {
		m.apply(m.other(), fleetOf("shop", 1, "1"))
		m.meter.Take()
		m.apply(m.open(m.meter), fleetOf("shop", 1, "2"))
		bill := m.meter.Take()
		m.Logf("%+v", bill)
		if bill.Lists > 24 {
			m.Fail()
		}
	})
}

// Each of a server's checks is counted with all that its scheduler reads for it, and its share of the prunes.
func TestACheckThatFindsNothingMakesFewRequests(t *testing.T) {
	for name, c := range map[string]struct {
		replayed, scheduled bool
		most                float64
	}{
		"replayed":            {true, false, 6.2},
		"replayed, scheduled": {true, true, 6},
		"whole":               {false, false, 11.3},
		"whole, scheduled":    {false, true, 11},
	} {
		t.Run(name, func(t *testing.T) {
			meter(t, func(m *metered) {
				var checks atomic.Int64
				count := func(context.Context, workspace.Job) error { checks.Add(1); return nil }
				if m.tofu.OnPlan = count; c.replayed {
					m.replays.OnReplay = count
				}
				fleet := fleetOf("shop", 20, "1")
				for _, w := range fleet.Set.Workspaces {
					w.Spec.Refresh.Interval = manifest.Duration(time.Minute)
				}
				m.apply(m.engine, fleet)
				round := func() {
					for _, ref := range fleet.Refs() {
						must(m.engine.Reconcile(m.Context(), ref.Key, workspace.Request{Refresh: true}))
					}
				}
				if c.scheduled {
					m.serve()
					round = func() { time.Sleep(time.Minute) }
				}
				for i := range 3 + 128 {
					if i == 3 {
						m.meter.Take()
						checks.Store(0)
					}
					round()
				}
				bill, n := m.meter.Take(), float64(checks.Load())
				m.Logf("for each of %.0f checks, %.2f listings, %.2f writes and %.2f reads", n, float64(bill.Lists)/n, float64(bill.Puts)/n, float64(bill.Gets)/n)
				if n < 20*100 || float64(bill.Lists+bill.Puts) > c.most*n {
					m.Fail()
				}
			})
		})
	}
}

func TestTheViewLearnsOfAnotherSchedulersChecks(t *testing.T) {
	meter(t, func(m *metered) {
		m.replays.OnReplay = func(context.Context, workspace.Job) error { return nil }
		fleet, other := fleetOf("shop", 1, "1"), m.other()
		fleet.Set.Workspaces[0].Spec.Refresh.Interval = manifest.Duration(time.Minute)
		m.apply(other, fleet)
		m.wg.Go(func() { schedule.New(other, schedule.Options{}).Run(m.Context()) })
		for range 5 {
			m.get("workspaces", adminToken)
			next := must(other.Get(m.Context(), key("shop/w0"))).Status.NextRunAt
			time.Sleep(time.Until(next) + 20*time.Second) // for its jitter and its note
			next = must(other.Get(m.Context(), key("shop/w0"))).Status.NextRunAt
			if shown := m.get("workspaces", adminToken).Body.String(); time.Until(next) < 0 || !strings.Contains(shown, next.Format(time.RFC3339Nano)) {
				m.Fatalf("the next check is at %s, and the view has %s", next, shown)
			}
		}
	})
}

func TestARunHardlyListsAndIsStillCancelledAtOnce(t *testing.T) {
	meter(t, func(m *metered) {
		m.tofu.OnApply = func(ctx context.Context, _ workspace.Job) error { <-ctx.Done(); return ctx.Err() }
		m.wg.Go(func() { _, _ = m.engine.Apply(m.Context(), fleetOf("shop", 4, "1"), workspace.ApplyOptions{}) })
		m.during(3 * time.Second)
		bill := m.during(time.Minute)
		m.Logf("a minute of four runs: %+v", bill)
		if bill.Lists > 4*12 || bill.Gets > 70 {
			m.Fail()
		}
		began := time.Now()
		if err := m.other().Cancel(m.Context(), key("shop/w0"), workspace.Caller{}); err != nil || time.Since(began) > 2*time.Second {
			m.Errorf("after %s: %v", time.Since(began), err)
		}
	})
}

func TestDeletedWorkspacesAreNotReadAgain(t *testing.T) {
	meter(t, func(m *metered) {
		ctx, other := m.Context(), m.other()
		getAndApply := func() testbill.Bill {
			m.meter.Take()
			must(m.open(m.meter).List(ctx, manifest.KindWorkspace, "", manifest.Selector{}))
			m.apply(m.open(m.meter), fleetOf("shop", 1, "1"))
			return m.meter.Take()
		}
		m.apply(other, fleetOf("shop", 1, "1"))
		before, previews := getAndApply(), fleetOf("previews", 50, "1")
		m.apply(other, previews)
		must(other.Delete(ctx, previews.Refs(), workspace.Caller{}))
		if after := getAndApply(); after != before {
			m.Errorf("%+v before, and %+v after", before, after)
		}
	})
}
