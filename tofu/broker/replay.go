package broker

import (
	"bytes"
	"cmp"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/nigari-dev/nigari/internal/batch"
)

var errUnfit = errors.New("the recording is damaged, or of other inputs")

// Replay starts the providers, and sends them the calls of a [Session.Recording] with no OpenTofu.
// It returns nil only if every answer is the same, byte for byte.
//
// A call is sent once all that had been answered before it have been answered alike. So calls overlap
// as they did, and none is sent that OpenTofu would not send now.
//
// Within one command of the workspace engine, replays with the same [Options.Scope], environment and
// configuration may share a provider's process.
func (b *Broker) Replay(ctx context.Context, o Options, seed, recorded []byte) error {
	var r recording
	if json.Unmarshal(recorded, &r) != nil {
		return errUnfit
	}
	for i, call := range r.Calls {
		if call.After < 0 || call.After > i || call.Provider < 0 || call.Provider >= len(r.Providers) ||
			!slices.Contains(readingCalls, path.Base(call.Method)) && !slices.Contains(validatingCalls, path.Base(call.Method)) {
			return errUnfit
		}
	}
	packages := o.Packages
	o.Packages = nil
	s := b.open(ctx, o, false)
	defer s.Close() // a crash before its last answer has failed that call
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	providers := make([]*replayedProvider, len(r.Providers))
	for i, recorded := range r.Providers {
		var err error
		if providers[i], err = s.prepare(ctx, recorded, packages); err != nil {
			return err
		}
	}
	// keys[n] is set, and ready[n] closed, once the first n calls have been answered alike.
	keys, ready := make([][]byte, len(r.Calls)+1), make([]chan struct{}, len(r.Calls)+1)
	for n := range ready {
		ready[n] = make(chan struct{})
	}
	keys[0] = digest([]byte(r.Salt), seed)
	close(ready[0])
	reached := func(n int) bool {
		select {
		case <-ready[n]:
			return true
		case <-ctx.Done():
			return false
		}
	}
	var all sync.WaitGroup
	for i, call := range r.Calls {
		all.Go(func() {
			if !reached(call.After) {
				return
			}
			if answer, err := providers[call.Provider].repeat(ctx, keys[call.After], call); err != nil {
				cancel(err)
			} else if reached(i) {
				keys[i+1] = digest(keys[i], answer)
				close(ready[i+1])
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

// replayedProvider stands for one process of the recorded command.
type replayedProvider struct {
	address string
	own     *instance
	// share returns a process of the pool, or nil.
	share func(configuration *request) *instance

	mu            sync.Mutex
	configuration *request  // once that call is reached
	shared        *instance // for that configuration
}

// prepare starts a provider, without waiting for it.
func (s *Session) prepare(ctx context.Context, recorded recordedProvider, packages []Package) (*replayedProvider, error) {
	at := slices.IndexFunc(packages, func(p Package) bool { return p.Address == recorded.Address })
	if at < 0 || s.tether == nil {
		return nil, errUnfit
	}
	prog, err := s.broker.verify(packages[at])
	if err != nil {
		return nil, err
	} else if prog.checksum != recorded.Checksum {
		return nil, fmt.Errorf("the recording is of another build of %s", recorded.Address)
	}
	others := batch.Kept[pool](ctx)
	p := &replayedProvider{
		address: recorded.Address, own: s.newInstance(ctx, prog, recorded.Primed),
		share: func(configuration *request) *instance {
			return others.instanceFor(s, prog, recorded.Primed, configuration)
		},
	}
	p.shared = p.share(nil)
	first := cmp.Or(p.shared, p.own)
	first.started.begin(first.start)
	return p, nil
}

// route returns the configuration under which a request is made, and a shared process for it. Either may be nil.
func (p *replayedProvider) route(r *request) (configuration *request, shared *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if strings.HasPrefix(path.Base(r.method), "Configure") {
		p.configuration, p.shared = r, nil
		if r.mayBeShared() {
			p.shared = p.share(r)
		}
	}
	if !r.mayBeShared() {
		return p.configuration, nil
	}
	return p.configuration, p.shared
}

// repeat returns the digest of the call's answer, if that is the same as it was.
func (p *replayedProvider) repeat(ctx context.Context, key []byte, c recordedCall) ([]byte, error) {
	packed, err := sealer(key).Open(nil, nil, c.Request, nil)
	if err != nil {
		return nil, errUnfit
	}
	r := &request{method: c.Method}
	if r.body, err = io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxRecorded)); err != nil {
		return nil, errUnfit
	}
	isSame := func(answer []byte) bool { return bytes.Equal(proof(key, answer), c.Answer) }
	configuration, shared := p.route(r)
	if shared != nil {
		if answer, err := shared.ask(ctx, configuration, r); err == nil && isSame(answer) {
			return answer, nil
		}
	}
	answer, err := p.own.ask(ctx, configuration, r)
	if err == nil && !isSame(answer) {
		subject := p.address
		if name := path.Base(c.Method); slices.Contains([]string{"ReadResource", "ReadDataSource", "PlanResourceChange"}, name) {
			subject = string(within(r.body, typeNameField))
		}
		err = fmt.Errorf("%s of %s had another answer", path.Base(c.Method), subject)
	}
	return answer, err
}
