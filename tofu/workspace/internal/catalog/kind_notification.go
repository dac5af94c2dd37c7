package catalog

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/nigari-dev/nigari/internal/plainhttp"
	"github.com/nigari-dev/nigari/internal/webhookkey"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/phrase"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
	"github.com/nigari-dev/nigari/tofu/workspace/model"
)

type notificationKind struct {
	plain[manifest.Notification, *manifest.Notification]
}

func (notificationKind) references(o manifest.Object) []reference {
	key, spec := model.RefOf(o).Key, o.(*manifest.Notification).Spec
	var refs []reference
	if ref := spec.URLFrom.SecretRef; ref != nil {
		refs = append(refs, toSecret(key, "spec.urlFrom.secretRef", ref))
	}
	if ref := spec.SigningKey(); ref != nil {
		refs = append(refs, toSecret(key, "spec.secretFrom.secretRef", ref))
	}
	return refs
}

// check refuses an address that could never be used. It is checked again at each delivery, since
// the Secret or the Namespace may change.
func (notificationKind) check(ctx context.Context, c *checker, o manifest.Object) error {
	n := o.(*manifest.Notification)
	if n.Validate() != nil || len(c.view.Bundle.Faults) > 0 {
		return nil //nolint:nilerr // its faults are reported already
	}
	_, err := c.view.Receiver(ctx, n)
	if errors.Is(err, model.ErrRefused) {
		c.fault(n, "spec.urlFrom", "%v", err)
	} else if !errors.Is(err, model.ErrNotFound) { // which the check of its references reports
		return err
	}
	return nil
}

// Receiver fills in a Notification's secrets. No error repeats the address.
func (v *View) Receiver(ctx context.Context, n *manifest.Notification) (*model.Receiver, error) {
	key := n.Metadata.Key()
	rules, err := v.Rules(ctx, key.Namespace)
	if err != nil {
		return nil, err
	}
	text, err := v.secretText(ctx, key, rules, *n.Spec.URLFrom.SecretRef)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "https" && (address.Scheme != "http" || !plainhttp.Loopback(address.Host)) {
		return nil, phrase.Refused("its address must be an https URL, or an http one on loopback")
	}
	// A chat's address may have its credential in the query, which no Namespace could list.
	bare := url.URL{Scheme: address.Scheme, User: address.User, Host: address.Host, Path: address.Path}
	if !v.Catalog.AllowsURL(rules, bare.String()) {
		return nil, phrase.Refused("its namespace does not allow its address; an admin can add %s://%s/* to allow.urls", address.Scheme, address.Host)
	}
	receiver := &model.Receiver{URL: text}
	if ref := n.Spec.SigningKey(); ref != nil {
		if text, err = v.secretText(ctx, key, rules, *ref); err != nil {
			return nil, err
		}
		if receiver.SigningKey, err = webhookkey.Parse(text); err != nil {
			return nil, phrase.Refused("%v", err)
		}
	}
	return receiver, nil
}

// secretText returns one key of a user's Secret, without the line end that a file would give it.
func (v *View) secretText(ctx context.Context, beside manifest.Key, rules manifest.NamespaceSpec, ref manifest.SecretKeyRef) (string, error) {
	s, err := v.Secret(ctx, records.Sibling(beside, ref.Name))
	switch {
	case err != nil:
		return "", err
	case s != nil && s.Secret == nil:
		return "", phrase.Refused("secret %s holds a workspace's outputs, which a Notification cannot read", ref.Name)
	case s == nil || !hasKey(s.Secret, ref.Key):
		return "", phrase.NotFound("there is no secret %s with the key %q", ref.Name, ref.Key)
	}
	data := s.Secret.Data[ref.Key]
	if from, elsewhere := s.Secret.From[ref.Key]; elsewhere {
		if !v.Catalog.AllowsURL(rules, from.URL) || v.Catalog.Outside == nil {
			return "", phrase.Refused("key %q of secret %s: %v", ref.Key, ref.Name, ErrNotAllowed)
		}
		data, err = v.Catalog.Outside.Value(ctx, from.URL)
	}
	return strings.TrimSpace(string(data)), err
}
