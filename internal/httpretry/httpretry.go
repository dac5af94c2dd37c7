// Package httpretry says which HTTP requests are worth repeating, and when.
package httpretry

import (
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

const (
	attempts     = 4
	firstPause   = 200 * time.Millisecond
	longestPause = 30 * time.Second
)

// Busy reports whether an answer's status says that the server may do better soon.
func Busy(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests ||
		status >= 500 && status != http.StatusNotImplemented
}

// Broken reports whether a connection broke, as opposed to never being made.
func Broken(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
}

// Pause returns how long to wait after an attempt, counted from 1, whose answer had that Retry-After
// header or none. It is false after the fourth attempt, or if the server asks for over 30 seconds.
func Pause(attempt int, retryAfter string) (wait time.Duration, again bool) {
	wait, asked := After(retryAfter)
	if !asked {
		longest := firstPause << (2 * (attempt - 1))
		wait = longest/2 + rand.N(longest/2)
	}
	return wait, attempt < attempts && wait <= longestPause
}

// After reads a Retry-After header, which has seconds or a date.
func After(header string) (wait time.Duration, ok bool) {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at), true
	}
	return 0, false
}
