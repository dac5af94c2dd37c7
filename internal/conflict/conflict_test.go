package conflict_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/nigari-dev/nigari/internal/conflict"
)

type answer string

func (a answer) Error() string     { return string(a) }
func (a answer) ErrorCode() string { return string(a) }

// Package drivers tries it with Amazon's SDK.
func TestRetryRepeatsOnlyAConflictAndNotForEver(t *testing.T) {
	for failure, want := range map[error]int{nil: 1, answer("PreconditionFailed"): 1, fmt.Errorf("put: %w", answer("ConditionalRequestConflict")): 8} {
		synctest.Test(t, func(t *testing.T) {
			calls := 0
			err := conflict.Retry(t.Context(), func() error {
				calls++
				return failure
			})
			if calls != want || !errors.Is(err, failure) {
				t.Errorf("%v: %d calls, and then %v; want %d", failure, calls, err, want)
			}
		})
	}
}
