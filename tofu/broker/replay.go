package broker

import (
	"bytes"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync"
)

var errUnfit = errors.New("the recording is damaged, or of other inputs")

// Replay starts the providers, and sends them the calls of a [Session.Recording] with no OpenTofu.
// It returns nil only if every answer is the same, byte for byte.
//
// A call is sent once all that had been answered before it have been answered alike. So calls overlap
// as they did, and none is sent that OpenTofu would not send now.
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

	var all sync.WaitGroup
	processes := make([]func() (*process, error), len(r.Providers))
	for i, provider := range r.Providers {
		processes[i] = sync.OnceValues(func() (*process, error) { return s.startRecorded(ctx, provider, packages) })
		all.Go(func() { _, _ = processes[i]() }) // its first call hears of a failure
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
	for i, call := range r.Calls {
		all.Go(func() {
			if !reached(call.After) {
				return
			}
			if answer, err := call.repeat(ctx, keys[call.After], processes[call.Provider]); err != nil {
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

func (s *Session) startRecorded(ctx context.Context, provider recordedProvider, packages []Package) (*process, error) {
	at := slices.IndexFunc(packages, func(p Package) bool { return p.Address == provider.Address })
	if at < 0 || s.tether == nil {
		return nil, errUnfit
	}
	program, err := s.broker.verify(packages[at])
	if err != nil {
		return nil, err
	} else if program.checksum != provider.Checksum {
		return nil, fmt.Errorf("the recording is of another build of %s", provider.Address)
	}
	p, err := s.start(ctx, program)
	if err != nil {
		return nil, err
	}
	go p.drain(s.ctx)
	if provider.Primed {
		err = p.call(ctx, schemaMethod(p.protocol), nil, func([]byte) error { return nil })
	}
	return p, err
}

// repeat returns the digest of the call's answer, if that is the same as it was.
func (c recordedCall) repeat(ctx context.Context, key []byte, started func() (*process, error)) (answer []byte, err error) {
	packed, err := sealer(key).Open(nil, nil, c.Request, nil)
	if err != nil {
		return nil, errUnfit
	}
	request, err := io.ReadAll(io.LimitReader(flate.NewReader(bytes.NewReader(packed)), maxRecorded))
	if err != nil {
		return nil, errUnfit
	}
	p, err := started()
	if err == nil {
		err = p.call(ctx, c.Method, request, func(message []byte) error {
			answer = digest(message)
			return nil
		})
	}
	if err == nil && !bytes.Equal(proof(key, answer), c.Answer) {
		subject := p.address
		if name := path.Base(c.Method); slices.Contains([]string{"ReadResource", "ReadDataSource", "PlanResourceChange"}, name) {
			subject = string(within(request, typeNameField))
		}
		err = fmt.Errorf("%s of %s had another answer", path.Base(c.Method), subject)
	}
	return answer, err
}
