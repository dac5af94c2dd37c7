package running

import (
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// startRunSpan begins the span of a run, from its wait for a slot to its end. A span has reasons
// and never messages, which may quote a module.
func (rn *Runner) startRunSpan(ctx context.Context, key manifest.Key, trigger string) (_ context.Context, end func(model.Result, error)) {
	ctx, span := rn.Tracer.Start(ctx, "run", trace.WithAttributes(
		attribute.String("nigari.namespace", key.Namespace), attribute.String("nigari.workspace", key.Name), attribute.String("nigari.trigger", trigger)))
	return ctx, func(r model.Result, err error) {
		span.SetAttributes(attribute.String("nigari.run", r.RunID), attribute.String("nigari.outcome", string(r.Outcome)))
		if err != nil || (model.Report{r}).Failed() {
			span.SetStatus(codes.Error, string(r.Reason))
		}
		span.End()
	}
}

// stages holds the span of the stage that a run is in.
type stages struct {
	start   func(name string) trace.Span
	current trace.Span
}

func (rn *Runner) stagesOf(run context.Context) stages {
	return stages{start: func(name string) trace.Span {
		_, span := rn.Tracer.Start(run, name)
		return span
	}}
}

func (s *stages) enter(phase model.Phase) {
	s.end()
	if s.start != nil {
		s.current = s.start(string(phase))
	}
}

func (s *stages) end() {
	if s.current != nil {
		s.current.End()
		s.current = nil
	}
}
