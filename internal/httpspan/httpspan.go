// Package httpspan gives a request to a server its span.
package httpspan

import (
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Start returns the request within a new span, which continues the trace of its context or else of
// its traceparent header. With a nil provider it does nothing.
func Start(provider trace.TracerProvider, r *http.Request, name string) (_ *http.Request, end func(status int)) {
	if provider == nil {
		return r, func(int) {}
	}
	ctx := r.Context()
	if !trace.SpanContextFromContext(ctx).IsValid() {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.Header))
	}
	ctx, span := provider.Tracer("github.com/nigari-dev/nigari").Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
	return r.WithContext(ctx), func(status int) {
		span.SetAttributes(attribute.Int("http.response.status_code", status))
		if status >= http.StatusInternalServerError {
			span.SetStatus(codes.Error, "")
		}
		span.End()
	}
}
