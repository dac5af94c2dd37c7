package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

var errStopping = errors.New("the server is stopping")

type surplusKey struct{}

// surplus reports whether a request came on a connection past the limit.
func surplus(r *http.Request) bool { return r.Context().Value(surplusKey{}) != nil }

// Serve answers on l until ctx ends. Then it gives open
// requests a moment, interrupts the rest, and returns when they have ended.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	limits := s.options.Limits
	requests, interrupt := context.WithCancelCause(context.WithoutCancel(ctx))
	defer interrupt(errStopping)
	var open atomic.Int64
	server := &http.Server{
		Handler:           s,
		ReadHeaderTimeout: limits.Patience, IdleTimeout: 3 * limits.Patience, MaxHeaderBytes: 64 << 10,
		HTTP2:       &http.HTTP2Config{MaxConcurrentStreams: 100, WriteByteTimeout: limits.Patience},
		ErrorLog:    slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
		BaseContext: func(net.Listener) context.Context { return requests },
		// A connection past the limit is told so. Far past it, even that costs too much.
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			n := int(open.Add(1))
			if n > 2*limits.Connections {
				_ = conn.Close()
			}
			if n > limits.Connections {
				return context.WithValue(ctx, surplusKey{}, true)
			}
			return ctx
		},
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				open.Add(-1)
			}
		},
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	s.linger()
	defer time.AfterFunc(2*time.Second, func() { interrupt(errStopping) }).Stop()
	last, giveUp := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer giveUp()
	if server.Shutdown(last) != nil {
		return server.Close()
	}
	return nil
}

// linger goes on answering while an operation is followed, since a follower that is between
// two requests would otherwise never learn how its run ended.
func (s *Server) linger() {
	for end := time.Now().Add(10 * time.Second); s.forgetFollowers() > 0 && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
}

// forgetFollowers drops the operations that nobody has asked after of late, and counts the rest.
func (s *Server) forgetFollowers() (left int) {
	for id, last := range s.followed.Range {
		if time.Since(last.(time.Time)) > 3*time.Second {
			s.followed.CompareAndDelete(id, last)
		} else {
			left++
		}
	}
	return left
}
