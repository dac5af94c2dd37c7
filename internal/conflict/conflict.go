// Package conflict repeats a conditional write that S3 has turned away because another request
// for the same object was under way. S3 asks for that, and Amazon's SDK does not do it.
package conflict

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"
)

const (
	// tries span three to six seconds, in which the other request has ended.
	tries      = 8
	firstPause = 25 * time.Millisecond
)

// isConflict reports whether err is S3's 409 ConditionalRequestConflict, after which nothing was stored.
func isConflict(err error) bool {
	var answer interface{ ErrorCode() string }
	return errors.As(err, &answer) && answer.ErrorCode() == "ConditionalRequestConflict"
}

// Retry calls write until it meets no conflict, or has done so too often.
func Retry(ctx context.Context, write func() error) error {
	pause := firstPause
	for try := 1; ; try++ {
		err := write()
		if !isConflict(err) || try == tries {
			return err
		}
		select {
		case <-time.After(pause + rand.N(pause)):
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		}
		pause *= 2
	}
}
