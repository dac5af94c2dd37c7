package tofu

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/plugin"
)

// minRenewal keeps a provider that asks for renewals in the past from being called in a loop.
const minRenewal = 100 * time.Millisecond

// Ephemeral is an open ephemeral resource, such as a lease on a password. It is renewed
// whenever the provider asks, until it is closed or the process ends.
type Ephemeral struct {
	Value cty.Value

	provider *Provider
	name     string
	cancel   context.CancelFunc
	stopped  chan struct{} // closed when renewals have ended; private and err are then settled
	private  []byte
	err      error
	closing  sync.Once
}

// Open validates config and opens an ephemeral resource, which the caller must close.
func (p *Provider) Open(ctx context.Context, ephemeralType string, config cty.Value) (*Ephemeral, error) {
	op, err := p.beginOn(ctx, "ephemeral resource type", p.schema.EphemeralResources, ephemeralType)
	if err != nil {
		return nil, err
	}
	defer op.end()
	if config, err = op.validate(ctx, "ValidateEphemeralResourceConfig", config); err != nil {
		return nil, err
	}
	response, err := op.call(ctx, StepOpen, "OpenEphemeralResource", op.typeName(), op.value("config", config), capabilities())
	if err != nil {
		return nil, err
	}
	e := &Ephemeral{provider: p, name: ephemeralType, private: response.Bytes("private"), stopped: make(chan struct{})}
	if e.Value, err = op.result(StepOpen, response.Child("result")); err != nil {
		_, closeErr := e.call(ctx, StepClose, "CloseEphemeralResource")
		return nil, errors.Join(err, closeErr)
	}
	renewals, cancel := context.WithCancel(context.Background())
	e.cancel = cancel
	go e.renew(renewals, response)
	return e, nil
}

func (e *Ephemeral) renew(ctx context.Context, last plugin.Message) {
	defer close(e.stopped)
	for last.Has("renew_at") {
		at := last.Child("renew_at")
		select {
		case <-time.After(max(minRenewal, time.Until(time.Unix(at.Int("seconds"), at.Int("nanos"))))):
		case <-ctx.Done():
			return
		case <-e.provider.Done():
			e.err = e.provider.Err()
			return
		}
		// Its answer may hold what closing needs, so it is not cut short.
		if last, e.err = e.call(context.WithoutCancel(ctx), StepRenew, "RenewEphemeralResource"); e.err != nil {
			return
		}
		if last.Has("private") {
			e.private = last.Bytes("private")
		}
	}
}

func (e *Ephemeral) call(ctx context.Context, step Step, method string) (plugin.Message, error) {
	op, err := e.provider.begin(ctx, e.name)
	if err != nil {
		return plugin.Message{}, err
	}
	defer op.end()
	return op.call(ctx, step, method, op.typeName(), plugin.Set("private", e.private))
}

// Err returns the error that ended renewals, if any. The value may then have expired.
func (e *Ephemeral) Err() error {
	select {
	case <-e.stopped:
		return e.err
	default:
		return nil
	}
}

// Close ends renewals and has the provider release the resource, once. Its error includes
// that of [Ephemeral.Err]. If ctx has ended, nothing is released: call it again.
func (e *Ephemeral) Close(ctx context.Context) (err error) {
	e.cancel()
	select {
	case <-e.stopped:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	e.closing.Do(func() { _, err = e.call(ctx, StepClose, "CloseEphemeralResource") })
	return errors.Join(e.err, err)
}
