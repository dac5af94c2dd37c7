package install

import (
	"errors"

	"github.com/nigari-dev/nigari/internal/download"
	"github.com/nigari-dev/nigari/internal/unpack"
)

// The errors that a caller can tell apart with [errors.Is].
var (
	// ErrNotFound is for a provider, a version or a platform that no source has.
	ErrNotFound     = download.ErrNotFound
	ErrUnauthorized = download.ErrUnauthorized
	ErrForbidden    = download.ErrForbidden
	// ErrUnreachable is for a host that does not answer, or stays busy or broken.
	ErrUnreachable = download.ErrUnreachable
	// ErrUnverified is for a checksum or a signature that is missing or does not match.
	ErrUnverified = errors.New("failed verification")
	// ErrUnsafe is for a path or link that leaves a package, and for a special file.
	ErrUnsafe = unpack.ErrUnsafe
	// ErrTooLarge is for a package or an answer that is past its limit.
	ErrTooLarge = unpack.ErrTooLarge
)
