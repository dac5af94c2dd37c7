// Package batch lets the runs of one command keep something for each other, until the command ends.
package batch

import (
	"context"
	"io"
	"sync"
)

type key struct{}

type batch struct {
	mu    sync.Mutex
	kept  map[any]io.Closer
	ended bool
}

// Begin returns the context for a command's runs. end closes what they have kept.
func Begin(ctx context.Context) (_ context.Context, end func()) {
	b := &batch{kept: map[any]io.Closer{}}
	return context.WithValue(ctx, key{}, b), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.ended = true
		for _, kept := range b.kept {
			kept.Close()
		}
	}
}

// Kept returns the batch's T, which it makes on first use. It returns nil outside a batch.
func Kept[T any, P interface {
	*T
	io.Closer
}](ctx context.Context) P {
	b, ok := ctx.Value(key{}).(*batch)
	if !ok {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ended {
		return nil
	}
	var none P // its type is the key
	if b.kept[none] == nil {
		b.kept[none] = P(new(T))
	}
	return b.kept[none].(P)
}
