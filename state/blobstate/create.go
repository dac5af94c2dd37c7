package blobstate

import (
	"context"
	"io"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nigari-dev/nigari/internal/conflict"
	"github.com/nigari-dev/nigari/state"
)

// smallObject is the least buffer that Google's client takes. By default it allocates 16 MiB for each write.
const smallObject = 256 << 10

// Create implements [state.Backend]. If S3 answers that a conflicting request is under way, it
// uploads the object again. For that it keeps all but the first 256 KiB in a temporary file.
func (b *Backend) Create(ctx context.Context, name string, content io.Reader) error {
	source := &watched{Reader: content}
	start, err := io.ReadAll(io.LimitReader(source, smallObject))
	if err != nil {
		return err
	}
	switch {
	case len(start) < smallObject:
		err = conflict.Retry(ctx, func() error { return b.upload(ctx, name, start, nil) })
	case b.neverConflicts:
		err = b.upload(ctx, name, start, source)
	default:
		err = b.uploadSpooled(ctx, name, start, source)
	}
	if source.err != nil {
		return source.err
	}
	return err
}

// uploadSpooled is upload, repeated after a conflict.
func (b *Backend) uploadSpooled(ctx context.Context, name string, start []byte, rest io.Reader) error {
	spool := newSpool(rest)
	defer spool.close()
	return conflict.Retry(ctx, func() error {
		whole, err := spool.fromTheStart()
		if err != nil {
			return err
		}
		return b.upload(ctx, name, start, whole)
	})
}

// upload makes one attempt to store start and then rest, which may be nil.
func (b *Backend) upload(ctx context.Context, name string, start []byte, rest io.Reader) error {
	opts := &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: true, MaxConcurrency: 2}
	if rest == nil {
		opts.BufferSize = smallObject
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	w, err := b.bucket.NewWriter(ctx, b.prefix+name, opts)
	if err != nil {
		return err
	}
	if _, err = w.Write(start); err == nil && rest != nil {
		_, err = w.ReadFrom(rest)
	}
	if err != nil {
		abort() // or Close would store the part that was written
	}
	closed := w.Close()
	switch {
	case gcerrors.Code(err) == gcerrors.FailedPrecondition || gcerrors.Code(closed) == gcerrors.FailedPrecondition:
		return state.ErrExists
	case err != nil:
		return err
	}
	return closed
}

// watched tells a reader's failure from the writer's.
type watched struct {
	io.Reader
	err error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != io.EOF {
		w.err = err
	}
	return n, err
}
