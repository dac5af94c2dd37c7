package workspace

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/internal/mask"
	"github.com/nigari-dev/nigari/internal/nearest"
	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
)

// secret returns one key of a Secret or of an outputs secret, as a string.
func (r *resolver) secret(ctx context.Context, ref manifest.SecretKeyRef) (outputs.Output, error) {
	s, err := r.view.secret(ctx, sibling(r.key, ref.Name))
	switch {
	case err != nil:
		return outputs.Output{}, err
	case s == nil:
		return outputs.Output{}, blockerf(manifest.ReasonInvalidInput, "secret %s does not exist", ref.Name)
	case s.Owner != "":
		r.inputs.edits["secret "+ref.Name] = s.Edits
		out, err := r.output(ctx, sibling(r.key, s.Owner), ref.Key)
		if err != nil {
			return out, err
		}
		return outputs.Output{Value: cty.StringVal(out.Raw()), Sensitive: out.Sensitive}, nil
	}
	data, err := r.secretData(ctx, ref, s)
	if err != nil {
		return outputs.Output{}, err
	}
	text := string(data)
	if !utf8.ValidString(text) {
		return outputs.Output{}, blockerf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not UTF-8 text, which is all that OpenTofu takes; store it in base64", ref.Key, ref.Name)
	}
	if cty.NormalizeString(text) != text {
		return outputs.Output{}, blockerf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not in Unicode form NFC, so OpenTofu would alter it; normalise it or store it in base64", ref.Key, ref.Name)
	}
	r.inputs.Secrets = append(r.inputs.Secrets, text)
	r.secrets.text(ref.Name, ref.Key, text)
	return outputs.Output{Value: cty.StringVal(text), Sensitive: true}, nil
}

// secretData returns one key of a user's Secret, from the store or from the URL that it names.
func (r *resolver) secretData(ctx context.Context, ref manifest.SecretKeyRef, s *storedSecret) ([]byte, error) {
	r.inputs.edits["secret "+ref.Name] = s.Edits
	if data, ok := s.Secret.Data[ref.Key]; ok {
		return data, nil
	}
	from, ok := s.Secret.From[ref.Key]
	if !ok {
		return nil, blockerf(manifest.ReasonInvalidInput, "%s", noSuchKey(ref.Name, ref.Key, s.Secret))
	}
	v := r.view
	rules, err := v.rules(ctx, r.key.Namespace)
	if err != nil {
		return nil, err
	}
	data, err := once(v, "value "+r.key.Namespace+" "+from.URL, func() (*[]byte, error) {
		if !v.allowsURL(rules, from.URL) || v.options.Objects == nil {
			return nil, errNotAllowed
		}
		data, err := v.options.Objects.Value(ctx, from.URL)
		return &data, err
	})
	if err != nil {
		return nil, blockerf(manifest.ReasonSecretUnavailable, "key %q of secret %s cannot be read: %v", ref.Key, ref.Name, err)
	}
	return *data, nil
}

// stillHeld returns those of some earlier secrets that are no longer inputs, neither secret
// nor plain, and that the state holds.
func (a *assessment) stillHeld(ctx context.Context, earlier []string) ([]string, error) {
	gone := map[string]bool{}
	for _, secret := range earlier {
		gone[secret] = true
	}
	for _, text := range slices.Concat(a.inputs.Secrets, mask.Texts(cty.ObjectVal(valuesOf(a.inputs.Vars)))) {
		delete(gone, text)
	}
	if len(gone) == 0 || stateVersion(a.record) == 0 {
		return nil, nil
	}
	doc, err := a.record.ReadState(ctx)
	if err != nil {
		return nil, err
	}
	secrets := sortedKeys(gone)
	anyOf, suspects := mask.New(secrets...), []string{}
	for line := range bytes.Lines(doc) {
		if text := string(line); anyOf.Contains(text) {
			suspects = append(suspects, text)
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool {
		// One that is too short to be found within a text may still be the whole of one.
		return !slices.ContainsFunc(suspects, mask.New(secret).Contains) && !bytes.Contains(doc, []byte(`"`+secret+`"`))
	}), nil
}

func keysOf(s *manifest.Secret) []string {
	return slices.Sorted(slices.Values(append(sortedKeys(s.Data), sortedKeys(s.From)...)))
}

func noSuchKey(name, key string, s *manifest.Secret) string {
	keys := keysOf(s)
	return "secret " + name + " has no key \"" + key + "\"; it has " + listOf(keys) + nearest.Hint(key, keys)
}

func (r *resolver) pullSecret(ctx context.Context, ref *manifest.LocalRef) error {
	if ref == nil {
		return nil
	}
	s, err := r.view.secret(ctx, sibling(r.key, ref.Name))
	if err != nil {
		return err
	}
	if s == nil || s.Secret == nil {
		return blockerf(manifest.ReasonInvalidInput, "the pull secret %s does not exist, or is an outputs secret", ref.Name)
	}
	data := map[string][]byte{}
	for _, key := range keysOf(s.Secret) {
		if data[key], err = r.secretData(ctx, manifest.SecretKeyRef{Name: ref.Name, Key: key}, s); err != nil {
			return err
		}
		r.secrets.text(ref.Name, key, string(data[key]))
	}
	r.inputs.PullSecret = data
	return nil
}
