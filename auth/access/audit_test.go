package access_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/filestate"
)

func newAudit(t testing.TB, b state.Backend) *access.Audit {
	return access.NewAudit(open(t, b), access.Options{})
}

func record(t testing.TB, a *access.Audit, e access.Entry) {
	if err := a.Append(t.Context(), e); err != nil {
		t.Error(err)
	}
}

// objects reads every page.
func objects(t *testing.T, a *access.Audit, q access.Query) (all []string) {
	for {
		page := must(a.List(t.Context(), q))
		if len(page.Entries) > q.Limit {
			t.Fatalf("%d entries, past the limit of %d", len(page.Entries), q.Limit)
		}
		for _, e := range page.Entries {
			all = append(all, e.Object)
		}
		if q.After = page.Next; q.After == "" {
			return all
		}
	}
}

func TestPagesGiveEachEntryOnceNewestFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		logs := []*access.Audit{newAudit(t, b), newAudit(t, b)}
		want := map[string][]string{}
		for round := range 8 {
			b.gate = make(chan struct{})
			for i := range round + 1 {
				e := access.Entry{Namespace: fmt.Sprint("ns", i%3), Object: fmt.Sprint(round, i)}
				want[""] = slices.Insert(want[""], 0, e.Object)
				want[e.Namespace] = slices.Insert(want[e.Namespace], 0, e.Object)
				go record(t, logs[round%2], e)
				synctest.Wait()
			}
			close(b.gate)
			synctest.Wait()
			time.Sleep(time.Duration(round+1) * 5 * time.Hour)
		}
		for _, namespace := range []string{"", "ns0", "ns2", "none"} {
			for _, limit := range []int{1, 2, 7, 36, 100} {
				if diff := cmp.Diff(want[namespace], objects(t, logs[0], access.Query{Namespace: namespace, Limit: limit})); diff != "" {
					t.Errorf("%q by %d:\n%s", namespace, limit, diff)
				}
			}
		}
	})
}

func TestAppendsShareAWriteAndWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		a := newAudit(t, b)
		b.gate = make(chan struct{})
		before := b.creates.Load()
		var returned atomic.Int32
		for range 600 {
			go func() {
				record(t, a, access.Entry{})
				returned.Add(1)
			}()
		}
		if synctest.Wait(); returned.Load() != 0 {
			t.Errorf("%d returned before anything was stored", returned.Load())
		}
		close(b.gate)
		synctest.Wait()
		writes := b.creates.Load() - before
		if n := len(objects(t, newAudit(t, b), access.Query{Limit: 1000})); n != 600 || writes > 3 {
			t.Errorf("%d entries in %d writes", n, writes)
		}
	})
}

func TestAFailedWriteIsReportedButHangingUpLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBackend()
		a := newAudit(t, b)
		b.down.Store(true)
		if err := a.Append(t.Context(), access.Entry{Object: "lost"}); !errors.Is(err, errDown) {
			t.Errorf("got %v", err)
		}
		b.down.Store(false)
		gone, cancel := context.WithCancel(t.Context())
		cancel()
		_ = a.Append(gone, access.Entry{Object: "kept"})
		synctest.Wait()
		if diff := cmp.Diff([]string{"kept"}, objects(t, a, access.Query{Limit: 5})); diff != "" {
			t.Error(diff)
		}
	})
}

func TestEntriesHoldNoTokenAndAreBounded(t *testing.T) {
	b := newBackend()
	_, secret := plain(t, newBackend()).issue(root(), "ci", auth.Viewer)
	now := time.Unix(1e9, 0).UTC()
	a := access.NewAudit(open(t, b), access.Options{Now: func() time.Time { return now }})
	padding := strings.Repeat(" ", 1000)
	record(t, a, access.Entry{
		Who: "token:ci", Issuers: []string{"root"}, Action: "sent eyJhbGc.eyJzdWI.c2ln here", Namespace: strings.Repeat("n", 1<<20),
		Object: "nigari_token/x", Outcome: access.Denied, Detail: padding + secret,
	})
	want := access.Page{Entries: []access.Entry{{
		Time: now, Who: "token:ci", Issuers: []string{"root"}, Action: "sent [token] here", Namespace: strings.Repeat("n", 1024),
		Object: "nigari_token/x", Outcome: access.Denied, Detail: padding + "[token]",
	}}}
	if diff := cmp.Diff(want, must(a.List(t.Context(), access.Query{}))); diff != "" {
		t.Error(diff)
	}
}

func TestASearchPassesOverOtherNamespacesUnread(t *testing.T) {
	b := newBackend()
	a := newAudit(t, b)
	record(t, a, access.Entry{Namespace: "quiet", Object: "needle"})
	for range 1001 {
		record(t, a, access.Entry{Namespace: "busy"})
	}
	before := b.opens.Load()
	if got := objects(t, a, access.Query{Namespace: "quiet", Limit: 10}); !slices.Equal(got, []string{"needle"}) || b.opens.Load()-before > 2 {
		t.Errorf("%v in %d reads", got, b.opens.Load()-before)
	}
}

func FuzzABadCursorIsInvalid(f *testing.F) {
	a := newAudit(f, newBackend())
	record(f, a, access.Entry{})
	record(f, a, access.Entry{})
	for _, seed := range []string{must(a.List(f.Context(), access.Query{Limit: 1})).Next, "!", "MCAuLi91c2Vk", "LTEgYQ"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		if _, err := a.List(t.Context(), access.Query{After: cursor}); err != nil && !errors.Is(err, access.ErrInvalid) {
			t.Error(err)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, writers := range []int{1, 100} {
		b.Run(fmt.Sprint(writers, " writers"), func(b *testing.B) {
			a := newAudit(b, must(filestate.Open(b.TempDir())))
			var left atomic.Int64
			left.Store(int64(b.N))
			var wg sync.WaitGroup
			b.ResetTimer()
			for range writers {
				wg.Go(func() {
					for left.Add(-1) >= 0 {
						record(b, a, access.Entry{Who: "token:ci", Action: "state:read", Namespace: "shop", Object: "workspaces/app", Outcome: access.Succeeded})
					}
				})
			}
			wg.Wait()
		})
	}
}

// noAudit is a store whose audit log cannot be written, as when a process dies just after a change.
type noAudit struct{ state.Backend }

func (b noAudit) Create(ctx context.Context, name string, content io.Reader) error {
	if strings.Contains(name, "access/audit/") {
		return state.ErrNoStore // which is not tried again
	}
	return b.Backend.Create(ctx, name, content)
}

func TestATokensChangeReachesTheAuditLogOnceThoughItsWriterDied(t *testing.T) {
	b := newBackend()
	plain(t, noAudit{b}).issue(root(), "ci", auth.Viewer)
	log, survivor := newAudit(t, b), plain(t, b)
	if got := objects(t, log, access.Query{}); len(got) != 0 {
		t.Fatalf("the log has %v already", got)
	}
	must(survivor.Prune(t.Context()))
	survivor.revoke(root(), "ci")
	must(survivor.Prune(t.Context()))
	var actions []string
	for _, e := range must(log.List(t.Context(), access.Query{})).Entries {
		actions = append(actions, e.Action)
	}
	if !slices.Equal(actions, []string{"token.revoked", "token.issued"}) {
		t.Error(actions)
	}
}
