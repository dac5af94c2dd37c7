package nigari

import (
	"context"
	"errors"
	"io"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/state"
)

// tracedBackend gives each request to the store a span, within a trace that is being recorded.
// A scheduler's polling has none, and would otherwise start a trace each second.
type tracedBackend struct{ backend state.Backend }

func traced(ctx context.Context, operation, name string, call func(context.Context) error) error {
	parent := trace.SpanFromContext(ctx)
	if !parent.IsRecording() {
		return call(ctx)
	}
	ctx, span := parent.TracerProvider().Tracer("github.com/nigari-dev/nigari").Start(ctx, "store "+operation,
		trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(attribute.String("nigari.object", name)))
	defer span.End()
	err := call(ctx)
	if err != nil && !errors.Is(err, state.ErrNotFound) && !errors.Is(err, state.ErrExists) { // which are answers
		span.SetStatus(codes.Error, err.Error())
	}
	return err
}

func (b tracedBackend) Create(ctx context.Context, name string, content io.Reader) error {
	return traced(ctx, "create", name, func(ctx context.Context) error { return b.backend.Create(ctx, name, content) })
}

func (b tracedBackend) Open(ctx context.Context, name string) (r io.ReadCloser, object state.Object, err error) {
	err = traced(ctx, "open", name, func(ctx context.Context) error {
		r, object, err = b.backend.Open(ctx, name)
		return err
	})
	return r, object, err
}

func (b tracedBackend) List(ctx context.Context, prefix, after string, limit int) (objects []state.Object, err error) {
	err = traced(ctx, "list", prefix, func(ctx context.Context) error {
		objects, err = b.backend.List(ctx, prefix, after, limit)
		return err
	})
	return objects, err
}

func (b tracedBackend) Delete(ctx context.Context, name string) error {
	return traced(ctx, "delete", name, func(ctx context.Context) error { return b.backend.Delete(ctx, name) })
}
