package coalesce_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nigari-dev/nigari/internal/coalesce"
)

func TestBurstAsksTwiceAndNoAnswerPredatesItsQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g coalesce.Group[string, time.Time]
		asked := 0
		for range 100 {
			go func() {
				arrived := time.Now()
				began, _ := g.Do(t.Context(), "key", 0, func() (time.Time, error) {
					defer time.Sleep(time.Second)
					asked++
					return time.Now(), nil
				})
				if began.Before(arrived) {
					t.Errorf("asked at %s, answered as of %s", arrived, began)
				}
			}()
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Minute)
		synctest.Wait()
		if asked != 2 {
			t.Errorf("asked %d times", asked)
		}
	})
}

func TestOnlySuccessIsKeptAndOnlyForMaxAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g coalesce.Group[string, int]
		want := func(fresh int, err error, answer int) {
			t.Helper()
			if got, _ := g.Do(t.Context(), "key", time.Minute, func() (int, error) { return fresh, err }); got != answer {
				t.Errorf("got %d, want %d", got, answer)
			}
		}
		want(1, errors.New("down"), 1)
		want(2, nil, 2)
		want(3, nil, 2)
		time.Sleep(time.Minute)
		want(4, nil, 4)
		g.Forget("key")
		want(5, nil, 5)
	})
}

func TestOneCallersCancellationIsNotAnothersError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var g coalesce.Group[string, int]
		for _, patience := range []time.Duration{time.Hour, 1500 * time.Millisecond, time.Hour} {
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := g.Do(ctx, "key", 0, func() (int, error) { time.Sleep(time.Second); return 0, ctx.Err() })
				if (err == nil) != (patience == time.Hour) {
					t.Errorf("with %s to wait: %v", patience, err)
				}
			}()
			time.Sleep(time.Millisecond)
		}
		time.Sleep(time.Minute)
	})
}
