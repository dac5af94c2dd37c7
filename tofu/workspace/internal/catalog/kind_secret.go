package catalog

import (
	"context"
	"slices"
	"sync"

	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/sets"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

// secretKind shares its records with the claims that Workspaces make on names for their outputs.
type secretKind struct {
	plain[manifest.Secret, *manifest.Secret]
}

func (secretKind) stored(ctx context.Context, v *View, ref model.Ref) (any, error) {
	return lookup[records.Secret](ctx, v, ref)
}

func (secretKind) shown(ctx context.Context, v *View, ref model.Ref, selector manifest.Selector) (manifest.Object, error) {
	s, err := v.secretKeys(ctx, ref.Key)
	if s == nil {
		return nil, err
	}
	return ifMatches(s, selector), nil
}

func (secretKind) overlay(ctx context.Context, v *View, o manifest.Object) error {
	ref := model.RefOf(o)
	v.objects.Store(ref, sync.OnceValues(func() (*records.Secret, error) {
		stored, err := lookup[records.Secret](ctx, v.Stored, ref)
		return &records.Secret{Secret: stored.Filling(o.(*manifest.Secret))}, err
	}))
	return nil
}

func (secretKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	return c.secret(ctx, o.(*manifest.Secret))
}

func (secretKind) put(ctx context.Context, w *Writer, o manifest.Object) error {
	ref := model.RefOf(o)
	if w.unaltered(ref) {
		return nil
	}
	return w.claim(ctx, ref.Key, records.Secret{Secret: o.(*manifest.Secret)})
}

func (secretKind) refuseDeletion(ctx context.Context, f *Fleet, ref model.Ref, _ []model.Ref) error {
	s, err := f.View.Secret(ctx, ref.Key)
	if s != nil && s.Owner != "" {
		return phrase.Refused("%s holds the outputs of workspace %s, and goes with it", ref, s.Owner)
	}
	return err
}

// secretKeys returns a secret without its values, or nil.
func (v *View) secretKeys(ctx context.Context, key manifest.Key) (*manifest.Secret, error) {
	stored, err := v.Secret(ctx, key)
	if stored == nil {
		return nil, err
	}
	keys := map[string][]byte{}
	if stored.Secret != nil {
		s := *stored.Secret
		for name := range s.Data {
			keys[name] = nil
		}
		s.Data = keys
		return &s, nil
	}
	record, l, err := v.DB.ReadLedger(ctx, records.Sibling(key, stored.Owner))
	if err != nil {
		return nil, err
	}
	published, err := records.Published(ctx, record, l)
	if published == nil {
		return nil, err
	}
	for name := range published.Outputs {
		keys[name] = nil
	}
	return &manifest.Secret{
		APIVersion: manifest.SecretAPIVersion, Kind: manifest.KindSecret, Type: "nigari.dev/outputs",
		Metadata: manifest.Metadata{Namespace: key.Namespace, Name: key.Name}, Data: keys,
	}, nil
}

func (c *checker) secret(ctx context.Context, s *manifest.Secret) error {
	stored, err := lookup[records.Secret](ctx, c.view.Stored, records.SecretRef(s.Metadata.Key()))
	if err != nil {
		return err
	}
	for key, value := range s.Data {
		if value == nil && !stored.Holds(key) {
			c.fault(s, "data."+key, "key %q has no value, as when a Secret is read back, and none is stored that it could keep", key)
		}
	}
	for key, from := range s.From {
		if from.URL == "" && len(c.view.Bundle.Faults) == 0 {
			c.fault(s, "from."+key, "the value of %q is on the caller's machine, and did not come with it", key)
		}
		if err := c.url(ctx, s, s.Metadata.Namespace, "from."+key, from.URL); err != nil {
			return err
		}
	}
	return c.claim(ctx, s, "metadata.name", s.Metadata.Key(), "")
}

func hasKey(s *manifest.Secret, key string) bool {
	_, data := s.Data[key]
	_, from := s.From[key]
	return data || from
}

// KeysOf returns a Secret's keys, sorted, wherever their values are.
func KeysOf(s *manifest.Secret) []string {
	return slices.Sorted(slices.Values(append(sets.SortedKeys(s.Data), sets.SortedKeys(s.From)...)))
}

// NoSuchKey is the message for a key that a Secret lacks.
func NoSuchKey(name, key string, s *manifest.Secret) string {
	keys := KeysOf(s)
	return "secret " + name + " has no key \"" + key + "\"; it has " + phrase.ListOf(keys) + nearest.Hint(key, keys)
}

// changedKeys names the keys that differ between two secrets, of which the old may be nil.
func changedKeys(old, next *manifest.Secret) []string {
	values := func(s *manifest.Secret) map[string]string {
		m := map[string]string{}
		if s != nil {
			for key, value := range s.Data {
				m[key] = "data " + string(value)
			}
			for key, from := range s.From {
				m[key] = "from " + from.URL
			}
		}
		return m
	}
	return sets.DifferingKeys(values(old), values(next), func(a, b string) bool { return a == b })
}
