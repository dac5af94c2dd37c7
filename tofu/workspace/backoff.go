package workspace

import (
	"math/rand/v2"
	"time"
)

const (
	firstRetry   = 30 * time.Second
	longestRetry = time.Hour
)

// backoff spaces out the retries after failures.
type backoff struct {
	Failures int       `json:"failures,omitempty"`
	RetryAt  time.Time `json:"retryAt,omitzero"`
}

// failed counts one more failure. The wait doubles up to a cap, and is shortened by up to
// a quarter at random, so that Workspaces that failed together do not retry together.
func (b backoff) failed(now time.Time) backoff {
	wait := min(firstRetry<<min(b.Failures, 16), longestRetry)
	return backoff{Failures: b.Failures + 1, RetryAt: now.Add(wait - rand.N(wait/4))}
}
