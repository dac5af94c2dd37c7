package deciding

import (
	"context"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/nigari-dev/nigari/outputs"
	"github.com/nigari-dev/nigari/tofu/manifest"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/catalog"
	"github.com/nigari-dev/nigari/tofu/workspace/internal/records"
)

// secret returns one key of a Secret or of an outputs secret, as a string.
func (r *resolver) secret(ctx context.Context, ref manifest.SecretKeyRef) (outputs.Output, error) {
	s, err := r.view.Secret(ctx, records.Sibling(r.key, ref.Name))
	switch {
	case err != nil:
		return outputs.Output{}, err
	case s == nil:
		return outputs.Output{}, records.Blockerf(manifest.ReasonInvalidInput, "secret %s does not exist", ref.Name)
	case s.Owner != "":
		r.inputs.Edits["secret "+ref.Name] = s.Edits
		out, err := r.output(ctx, records.Sibling(r.key, s.Owner), ref.Key)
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
		return outputs.Output{}, records.Blockerf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not UTF-8 text, which is all that OpenTofu takes; store it in base64", ref.Key, ref.Name)
	}
	if cty.NormalizeString(text) != text {
		return outputs.Output{}, records.Blockerf(manifest.ReasonInvalidInput,
			"key %q of secret %s is not in Unicode form NFC, so OpenTofu would alter it; normalise it or store it in base64", ref.Key, ref.Name)
	}
	r.inputs.Secrets = append(r.inputs.Secrets, text)
	r.secrets.Text(ref.Name, ref.Key, text)
	return outputs.Output{Value: cty.StringVal(text), Sensitive: true}, nil
}

// secretData returns one key of a user's Secret, from the store or from the URL that it names.
func (r *resolver) secretData(ctx context.Context, ref manifest.SecretKeyRef, s *records.Secret) ([]byte, error) {
	r.inputs.Edits["secret "+ref.Name] = s.Edits
	if data, ok := s.Secret.Data[ref.Key]; ok {
		return data, nil
	}
	from, ok := s.Secret.From[ref.Key]
	if !ok {
		return nil, records.Blockerf(manifest.ReasonInvalidInput, "%s", catalog.NoSuchKey(ref.Name, ref.Key, s.Secret))
	}
	v := r.view
	rules, err := v.Rules(ctx, r.key.Namespace)
	if err != nil {
		return nil, err
	}
	data, err := catalog.Once(v, "value "+r.key.Namespace+" "+from.URL, func() (*[]byte, error) {
		if !v.Catalog.AllowsURL(rules, from.URL) || v.Catalog.Outside == nil {
			return nil, catalog.ErrNotAllowed
		}
		data, err := v.Catalog.Outside.Value(ctx, from.URL)
		return &data, err
	})
	if err != nil {
		return nil, records.Blockerf(manifest.ReasonSecretUnavailable, "key %q of secret %s cannot be read: %v", ref.Key, ref.Name, err)
	}
	return *data, nil
}

func (r *resolver) pullSecret(ctx context.Context, ref *manifest.LocalRef) error {
	if ref == nil {
		return nil
	}
	s, err := r.view.Secret(ctx, records.Sibling(r.key, ref.Name))
	if err != nil {
		return err
	}
	if s == nil || s.Secret == nil {
		return records.Blockerf(manifest.ReasonInvalidInput, "the pull secret %s does not exist, or is an outputs secret", ref.Name)
	}
	data := map[string][]byte{}
	for _, key := range catalog.KeysOf(s.Secret) {
		if data[key], err = r.secretData(ctx, manifest.SecretKeyRef{Name: ref.Name, Key: key}, s); err != nil {
			return err
		}
		r.secrets.Text(ref.Name, key, string(data[key]))
	}
	r.inputs.PullSecret = data
	return nil
}
