package upkeep_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/schedule/internal/upkeep"
)

func TestAStoreIsPrunedEveryTwelveHours(t *testing.T) {
	const hour = time.Hour
	for name, c := range map[string]struct {
		replicas int
		uptime   time.Duration
		failures int
		want     []time.Duration
	}{
		"by one server":                   {1, 30 * hour, 0, []time.Duration{0, 12 * hour, 24 * hour}},
		"by one that keeps restarting":    {1, 5 * time.Minute, 0, []time.Duration{0, 12 * hour, 24 * hour}},
		"once by three":                   {3, 2 * hour, 0, []time.Duration{0, 12 * hour, 24 * hour}},
		"and an hour after a failure too": {3, 2 * hour, 2, []time.Duration{0, hour, 2 * hour, 14 * hour, 26 * hour}},
	} {
		synctest.Test(t, func(t *testing.T) {
			backend, start := state.NewMemory(), time.Now()
			var mu sync.Mutex
			var got []time.Duration
			prune := func(context.Context) (int, error) {
				mu.Lock()
				defer mu.Unlock()
				got = append(got, time.Since(start))
				if len(got) <= c.failures {
					return 0, errors.New("no luck")
				}
				return 0, nil
			}
			for time.Since(start) < 30*hour {
				ctx, stop := context.WithTimeout(t.Context(), c.uptime-time.Second)
				var servers sync.WaitGroup
				for range c.replicas {
					store, err := state.Open(ctx, backend, state.Options{Create: true})
					if err != nil {
						t.Fatal(err)
					}
					servers.Go(func() { upkeep.Run(ctx, store, prune, slog.New(slog.DiscardHandler)) })
				}
				time.Sleep(c.uptime)
				servers.Wait()
				stop()
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}
