package workspace

import (
	"context"
	"fmt"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// producer is a Workspace or a RemoteState, as those that read its outputs see it.
type producer struct {
	sharing auth.Sharing
	// published is nil until there are outputs.
	published *outputs.State
	// notReady is why its children cannot run.
	notReady *blocker
}

// producerFor returns nil if there is no such producer that the reader may know of.
func (v *view) producerFor(ctx context.Context, reader auth.Identity, key manifest.Key) (*producer, error) {
	i, err := v.desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		return v.remoteProducerFor(ctx, reader, key)
	}
	p := &producer{sharing: i.Workspace.Sharing()}
	if !visible(p.sharing, reader) {
		return nil, nil
	}
	record, l, err := v.readLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	if ready := status(i, record, l, v.now()).Condition(manifest.Ready); ready.Status != manifest.ConditionTrue {
		p.notReady = blockerf(manifest.ReasonDependencyNotReady, "%s is not ready (%s)", nameFrom(reader.Namespace, key), ready.Reason)
		p.notReady.Waits = l.waits(ready.Reason)
	}
	p.published, err = published(ctx, record, l)
	return p, err
}

func (v *view) remoteProducerFor(ctx context.Context, reader auth.Identity, key manifest.Key) (*producer, error) {
	remote, err := v.remoteState(ctx, key)
	if remote == nil || !visible(remote.Sharing(), reader) {
		return nil, err
	}
	p := &producer{sharing: remote.Sharing()}
	p.published, err = v.remoteOutputs(ctx, remote)
	return p, err
}

// published returns the outputs of the last successful run, or nil.
func published(ctx context.Context, record *state.Record, l *ledger) (*outputs.State, error) {
	if l.Published == nil {
		return nil, nil
	}
	set, err := decodePart[outputs.Set](ctx, record, partOutputs)
	if err != nil {
		return nil, err
	}
	if set == nil {
		return nil, fmt.Errorf("record %s lacks its published outputs", record.Key)
	}
	return &outputs.State{Serial: l.Published.Serial, Lineage: l.Published.Lineage, Outputs: *set}, nil
}
