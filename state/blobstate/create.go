package blobstate

import (
	"context"
	"io"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"

	"github.com/nigari-dev/nigari/state"
)

// smallObject is the least buffer that Google's client takes. By default it allocates 16 MiB for each write.
const smallObject = 256 << 10

// Create implements [state.Backend].
func (b *Backend) Create(ctx context.Context, name string, content io.Reader) error {
	source := &watched{Reader: content}
	start, err := io.ReadAll(io.LimitReader(source, smallObject))
	if err != nil {
		return err
	}
	opts := &blob.WriterOptions{ContentType: "application/octet-stream", IfNotExist: true, MaxConcurrency: 2}
	if len(start) < smallObject {
		opts.BufferSize = smallObject
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	w, err := b.bucket.NewWriter(ctx, b.prefix+name, opts)
	if err != nil {
		return err
	}
	if _, err = w.Write(start); err == nil && len(start) == smallObject {
		_, err = w.ReadFrom(source)
	}
	if err != nil {
		abort() // or Close would store the part that was written
	}
	closed := w.Close()
	switch {
	case source.err != nil:
		return source.err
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
