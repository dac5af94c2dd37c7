//go:build !unix

package broker

import (
	"errors"
	"time"
)

func stamp(string) (text string, changed time.Time, err error) {
	return "", time.Time{}, errors.ErrUnsupported
}
