package schedule

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/nigari-dev/nigari/tofu/workspace"
)

// rescueInterval is how often a server or a worker tries to store the states that it holds in memory.
const rescueInterval = 10 * time.Second

// keepRescuing does so until stop is called, and then once more.
func keepRescuing(e *workspace.Engine, logger *slog.Logger) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for last := false; !last; {
			select {
			case <-time.After(rescueInterval):
			case <-quit:
				last = true
			}
			rescue(e, logger)
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

func rescue(e *workspace.Engine, logger *slog.Logger) {
	if len(e.Unstored()) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), rescueInterval)
	defer cancel()
	_, err := e.Rescue(ctx, workspace.Caller{Name: "scheduler"})
	for _, held := range e.Unstored() {
		logger.Error("a state is only in this process's memory: make room for the store, and do not kill the process",
			"workspace", held.Key, "run", held.RunID, "error", fmt.Sprint(err)) // as text, which an outage does not silence
	}
}
