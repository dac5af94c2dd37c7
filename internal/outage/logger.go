package outage

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// Logger returns a logger that tells of a store's outage once, and once of its end. It knows the
// outage's records by an attribute whose value is an error of a [Watch]. So a record that must
// never be left out gives its error as text. A nil logger stays nil.
func Logger(l *slog.Logger) *slog.Logger {
	if l == nil {
		return nil
	}
	if _, already := l.Handler().(handler); already {
		return l
	}
	return slog.New(handler{Handler: l.Handler(), root: l.Handler()})
}

type handler struct {
	slog.Handler
	root slog.Handler // without the attributes of whoever happened to log first
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.root}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.root}
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	watch := watchOf(r)
	switch {
	case watch == nil || r.Level < slog.LevelWarn:
	case watch.begin(h.sayBack(r.Level)):
		r.Message = "the store cannot be used: " + r.Message
	case h.Enabled(ctx, slog.LevelDebug):
		r.Level = slog.LevelDebug
	default:
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

// sayBack logs at no less than a warning's level, so that whoever saw the outage sees its end.
func (h handler) sayBack(level slog.Level) func(time.Duration, int) {
	if h.root.Enabled(context.Background(), slog.LevelWarn) {
		level = slog.LevelWarn
	}
	return func(lasted time.Duration, omitted int) {
		slog.New(h.root).Log(context.Background(), level, "the store is back", "after", lasted.Round(time.Second), "omitted", omitted)
	}
}

// watchOf returns the watch of the store whose failure a record tells of, or nil.
func watchOf(r slog.Record) *Watch {
	for attr := range r.Attrs {
		err, _ := attr.Value.Any().(error)
		if failure, ok := errors.AsType[*fault](err); ok {
			return failure.watch
		}
	}
	return nil
}
