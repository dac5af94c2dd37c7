package install

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/nigari-dev/nigari/internal/unpack"
)

// The errors that a caller can tell apart with [errors.Is].
var (
	// ErrNotFound is for a provider, a version or a platform that no source has.
	ErrNotFound     = errors.New("not found")
	ErrUnauthorized = errors.New("not authenticated (401)")
	ErrForbidden    = errors.New("access denied (403)")
	// ErrUnreachable is for a host that does not answer, or stays busy or broken.
	ErrUnreachable = errors.New("unreachable")
	// ErrUnverified is for a checksum or a signature that is missing or does not match.
	ErrUnverified = errors.New("failed verification")
	// ErrUnsafe is for a path or link that leaves a package, and for a special file.
	ErrUnsafe = unpack.ErrUnsafe
	// ErrTooLarge is for a package or an answer that is past its limit.
	ErrTooLarge = unpack.ErrTooLarge
)

// printable makes another party's words fit for a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, fmt.Sprintf("%.300s", text))
}
