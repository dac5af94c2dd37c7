package tofu

import (
	"context"
	"fmt"
	"time"
)

// stopGrace is how long calls get to report what they did, once told to stop.
const stopGrace = 5 * time.Second

// Done returns a channel that is closed once the process has ended, for whatever reason.
func (p *Provider) Done() <-chan struct{} { return p.process.Done() }

// Err returns nil while the process runs, [ErrClosed] if it was ended on purpose,
// and otherwise an [*ExitError].
func (p *Provider) Err() error {
	select {
	case <-p.Done():
	default:
		return nil
	}
	if p.ended.Load() {
		return ErrClosed
	}
	return p.exit()
}

func (p *Provider) exit() *ExitError {
	status, words := p.process.Exit()
	return &ExitError{Provider: p.name, Status: status, LastWords: words}
}

// Stop asks the provider to abandon every call in progress, not just one. Some providers
// then refuse all later calls, so close it once they have returned.
func (p *Provider) Stop(ctx context.Context) error {
	response, err := p.invoke(ctx, "StopProvider")
	if err != nil {
		return err
	}
	if text := response.Text("Error"); text != "" {
		return fmt.Errorf("stop %s: %s", p.name, text)
	}
	return nil
}

// Shutdown refuses new calls with [ErrClosed], waits for those in progress, and ends the
// process. If ctx ends first, it tells the provider to stop, allows five more seconds for
// the calls to report what they did, ends the process and returns ctx's error.
func (p *Provider) Shutdown(ctx context.Context) error {
	defer p.Close()
	p.refuseCalls()
	idle := make(chan struct{})
	go func() {
		p.active.Wait()
		close(idle)
	}()
	select {
	case <-idle:
		return nil
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	_ = p.Stop(grace) // the process is ended either way
	select {
	case <-idle:
	case <-grace.Done():
	}
	return ctx.Err()
}

// Close ends the process now, and returns once it is gone. Calls in progress fail with
// an [*ExitError], and what they were creating is lost; [Provider.Shutdown] waits for them.
// Close may be called again, and always returns nil.
func (p *Provider) Close() error {
	p.refuseCalls()
	if p.Err() == nil {
		p.ended.Store(true)
	}
	p.process.Close()
	return nil
}

func (p *Provider) refuseCalls() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
}
