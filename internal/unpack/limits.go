package unpack

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// ErrTooLarge is wrapped by every refusal of a tree that is past its [Limits].
var ErrTooLarge = errors.New("too large")

// Limits bound a tree of files. A zero field means its default.
type Limits struct {
	Bytes int64 // the size of all files together; 1 GiB
	Files int   // files, links and directories; 100,000
	Depth int   // the segments of a path; 64
}

// WithDefaults fills in the zero fields.
func (l Limits) WithDefaults() Limits {
	return Limits{Bytes: cmp.Or(l.Bytes, 1<<30), Files: cmp.Or(l.Files, 100_000), Depth: cmp.Or(l.Depth, 64)}
}

// ArchiveBytes is the most that an archive of a tree within the limits can take, with its headers.
func (l Limits) ArchiveBytes() int64 {
	l = l.WithDefaults()
	return l.Bytes + l.Bytes/100 + int64(l.Files)*2048 + 1<<16
}

// A Budget counts entries against limits.
type Budget struct {
	Limits Limits
	bytes  int64
	files  int
}

// Spend counts one entry, named by its slash path, and fails once a limit is passed.
func (b *Budget) Spend(name string, size int64) error {
	limits := b.Limits.WithDefaults()
	switch {
	case size < 0 || size > limits.Bytes-b.bytes:
		return fmt.Errorf("%w: %.200q takes it past %s", ErrTooLarge, name, Size(limits.Bytes))
	case b.files >= limits.Files:
		return fmt.Errorf("%w: %.200q takes it past %d files", ErrTooLarge, name, limits.Files)
	case strings.Count(name, "/") >= limits.Depth:
		return fmt.Errorf("%w: %.200q is more than %d directories deep", ErrTooLarge, name, limits.Depth)
	}
	b.bytes += size
	b.files++
	return nil
}

// Size prints a number of bytes for people.
func Size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.4g GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%.4g MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%d bytes", bytes)
}
