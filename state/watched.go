package state

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/nigari-dev/nigari/internal/outage"
)

// watchedBackend tells a watch how each request went, so that a log can tell of an outage once.
type watchedBackend struct {
	Backend
	watch *outage.Watch
}

func (b watchedBackend) Create(ctx context.Context, name string, content io.Reader) error {
	source := &watchedContent{Reader: content}
	err := b.Backend.Create(ctx, name, source)
	if err != nil && source.failed.Load() {
		return err
	}
	return b.note(ctx, outage.Write, err)
}

func (b watchedBackend) Open(ctx context.Context, name string) (io.ReadCloser, Object, error) {
	r, o, err := b.Backend.Open(ctx, name)
	return r, o, b.note(ctx, outage.Read, err)
}

func (b watchedBackend) List(ctx context.Context, prefix, after string, limit int) ([]Object, error) {
	objects, err := b.Backend.List(ctx, prefix, after, limit)
	return objects, b.note(ctx, outage.Read, err)
}

func (b watchedBackend) Delete(ctx context.Context, name string) error {
	return b.note(ctx, outage.Write, b.Backend.Delete(ctx, name))
}

// note takes a request that timed out for a failure, and one that was given up for nothing.
func (b watchedBackend) note(ctx context.Context, kind outage.Kind, err error) error {
	switch {
	case err == nil || errors.Is(err, ErrNotFound) || errors.Is(err, ErrExists):
		b.watch.Answered(kind)
	case !errors.Is(ctx.Err(), context.Canceled):
		return b.watch.Failed(kind, err)
	}
	return err
}

// watchedContent tells a failure of what is being stored from the store's own.
type watchedContent struct {
	io.Reader
	failed atomic.Bool
}

func (c *watchedContent) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && err != io.EOF {
		c.failed.Store(true)
	}
	return n, err
}
