package catalog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// Producer is a Workspace or a RemoteState, as those that read its outputs see it.
type Producer struct {
	Sharing auth.Sharing
	// Published is nil until there are outputs.
	Published *outputs.State
	// NotReady is why its children cannot run.
	NotReady *records.Blocker
}

// ProducerFor returns nil if there is no such producer that the reader may know of.
func (v *View) ProducerFor(ctx context.Context, reader auth.Identity, key manifest.Key) (*Producer, error) {
	i, err := v.Desired(ctx, key)
	if err != nil {
		return nil, err
	}
	if i == nil {
		return v.remoteProducerFor(ctx, reader, key)
	}
	p := &Producer{Sharing: i.Workspace.Sharing()}
	if !visible(p.Sharing, reader) {
		return nil, nil
	}
	record, l, err := v.DB.ReadLedger(ctx, key)
	if err != nil {
		return nil, err
	}
	if ready := records.Status(i, record, l, v.DB.Now()).Condition(manifest.Ready); ready.Status != manifest.ConditionTrue {
		p.NotReady = notReady(reader.Namespace, key, ready)
		p.NotReady.Waits = l.Waits(ready.Reason)
	}
	p.Published, err = records.Published(ctx, record, l)
	return p, err
}

func (v *View) remoteProducerFor(ctx context.Context, reader auth.Identity, key manifest.Key) (*Producer, error) {
	remote, err := v.RemoteState(ctx, key)
	if remote == nil || !visible(remote.Sharing(), reader) {
		return nil, err
	}
	p := &Producer{Sharing: remote.Sharing()}
	p.Published, err = v.RemoteOutputs(ctx, remote)
	return p, err
}

// SharedOutputs carries out the engine's method of that name, whose comment has the contract.
func (c *Catalog) SharedOutputs(ctx context.Context, key manifest.Key, who auth.Identity) (*model.Shared, error) {
	// Those who ask at once share one read, which begins after each has asked.
	p, err := c.producers.Do(ctx, readerOf{who, key}, 0, func() (*Producer, error) { return c.View().ProducerFor(ctx, who, key) })
	switch {
	case err != nil:
		return nil, err
	case p == nil:
		return nil, phrase.NotFound("%s does not exist, or does not list this reader in its outputs.readers", key)
	case !p.Sharing.Admits(who):
		return nil, &model.Error{Kind: model.ErrNotShared, Message: fmt.Sprintf("%s does not list this reader in its outputs.readers", key)}
	case p.Published == nil:
		return nil, Unpublished(key)
	}
	shared := &model.Shared{Workspace: key.String(), Serial: p.Published.Serial, Lineage: p.Published.Lineage}
	shared.Outputs, shared.Withheld = Share(p.Sharing, who, p.Published.Outputs)
	return shared, nil
}

type readerOf struct {
	who auth.Identity
	key manifest.Key
}

// Unpublished is the error for a Workspace that has no outputs yet.
func Unpublished(key manifest.Key) error {
	return &model.Error{Kind: errors.Join(model.ErrNotFound, model.ErrUnpublished),
		Message: fmt.Sprintf("workspace %s has published no outputs: none of its runs has succeeded yet", key.Name)}
}

// Share returns the outputs that a reader gets, and names the sensitive ones that it does not.
func Share(sharing auth.Sharing, who auth.Identity, all outputs.Set) (shared outputs.Set, withheld []string) {
	shared, withheld = outputs.Set{}, []string{}
	for _, name := range all.Names() {
		switch sharing.Decide(who, name, all[name].Sensitive) {
		case auth.Shared:
			shared[name] = all[name]
		case auth.Withheld:
			withheld = append(withheld, name)
		}
	}
	return shared, withheld
}

// RemoteOutputs reads a state that something else writes. It never writes or locks it.
func (v *View) RemoteOutputs(ctx context.Context, remote *manifest.RemoteState) (*outputs.State, error) {
	key := remote.Metadata.Key()
	rules, err := v.Rules(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	read, err := Once(v, key.Namespace+" "+remote.Spec.URL, func() (*outputs.State, error) {
		r, err := v.Catalog.OpenObject(ctx, rules, remote.Spec.URL)
		if err != nil {
			return nil, err
		}
		defer r.Close()
		return outputs.FromState(r)
	})
	if err == nil || ctx.Err() != nil {
		return read, err
	}
	return nil, &model.RemoteStateError{Key: key, Code: remoteCode(err), Err: err}
}

func remoteCode(err error) model.RemoteStateCode {
	switch {
	case errors.Is(err, ErrNotAllowed):
		return model.StateNotAllowed
	case errors.Is(err, fs.ErrNotExist):
		return model.StateNotFound
	case errors.Is(err, fs.ErrPermission):
		return model.StateAccessDenied
	case errors.Is(err, outputs.ErrEncrypted):
		return model.StateEncrypted
	case errors.Is(err, outputs.ErrUnsupported):
		return model.StateUnsupported
	case errors.Is(err, outputs.ErrTooLarge):
		return model.StateTooLarge
	}
	return model.StateUnreadable
}

// notReady is the blocker for a child, in some namespace, of a parent that is not Ready. If the parent
// only waits for one of its own ancestors, that one is named too, unless it is another tenant's.
func notReady(namespace string, parent manifest.Key, ready manifest.Condition) *records.Blocker {
	s := records.Blockerf(manifest.ReasonDependencyNotReady, "%s is not ready (%s)", phrase.NameFrom(namespace, parent), ready.Reason)
	s.Details = phrase.Facts("cause", string(ready.Reason))
	s.Details.Related = []manifest.Key{parent}
	if above := ready.Details; ready.Reason == manifest.ReasonDependencyNotReady && above != nil && above.Facts["cause"] != "" {
		if origin := above.Related[len(above.Related)-1]; origin.Namespace == namespace {
			s.Message += fmt.Sprintf(", because of %s (%s)", origin.Name, above.Facts["cause"])
			s.Details.Facts["cause"], s.Details.Related = above.Facts["cause"], []manifest.Key{parent, origin}
		}
	}
	return s
}
