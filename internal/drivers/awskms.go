package drivers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/smithy-go"
	gcaws "gocloud.dev/aws"

	"github.com/nigari-dev/nigari/state"
)

// awsKey is a key of AWS KMS. A ciphertext of that service names its own key, and gocloud's
// keeper leaves it at that, so with it any URL decrypts. This one checks that the key is the given one.
type awsKey struct {
	client  *kms.Client
	id      string // as given: an ID, an alias, or the ARN of either
	context map[string]string
}

// openAWSKey takes the same URLs as gocloud.dev/secrets/awskms.
func openAWSKey(ctx context.Context, keyURL string) (state.Keeper, error) {
	u, err := url.Parse(keyURL)
	if err != nil {
		return nil, fmt.Errorf("an AWS key's URL looks like awskms://ID?region=REGION, or awskms:///ARN with three slashes: %w", err)
	}
	k := &awsKey{id: strings.TrimPrefix(path.Join(u.Host, u.Path), "/")}
	if k.id == "" {
		return nil, errors.New("the URL names no key: it looks like awskms://ID?region=REGION")
	}
	query := u.Query()
	for parameter, values := range query {
		name, ok := strings.CutPrefix(parameter, "context_")
		if !ok {
			continue
		}
		if len(values) != 1 {
			return nil, fmt.Errorf("the key's URL has %s more than once", parameter)
		}
		if k.context == nil {
			k.context = map[string]string{}
		}
		k.context[name] = values[0]
		query.Del(parameter)
	}
	config, err := gcaws.V2ConfigFromURLParams(ctx, query)
	if err != nil {
		return nil, fmt.Errorf("opening the key %s: %w", k.id, err)
	}
	k.client = kms.NewFromConfig(config)
	return k, nil
}

// shortName returns "key/ID" or "alias/NAME" for any spelling. It leaves the region out, so the
// replicas of a multi-Region key have one name.
func shortName(id string) string {
	name := id[strings.LastIndex(id, ":")+1:]
	if strings.HasPrefix(name, "alias/") || strings.HasPrefix(name, "key/") {
		return name
	}
	return "key/" + name
}

// KeyName is what the store records of the key that encrypts it.
func (k *awsKey) KeyName() string { return shortName(k.id) }

func (k *awsKey) isAlias() bool { return strings.HasPrefix(k.KeyName(), "alias/") }

func (k *awsKey) Close() error { return nil }

func (k *awsKey) Encrypt(ctx context.Context, plaintext []byte) ([]byte, error) {
	out, err := k.client.Encrypt(ctx, &kms.EncryptInput{KeyId: &k.id, Plaintext: plaintext, EncryptionContext: k.context})
	if err != nil {
		return nil, err
	}
	return out.CiphertextBlob, nil
}

// Decrypt fails unless the ciphertext is under the very key that k stands for now.
func (k *awsKey) Decrypt(ctx context.Context, ciphertext []byte) ([]byte, error) {
	plaintext, arn, err := k.decrypt(ctx, ciphertext, nil)
	if err != nil {
		return nil, err
	}
	same := shortName(arn) == k.KeyName()
	if k.isAlias() {
		if same, err = k.aliasStandsFor(ctx, arn, ciphertext); err != nil {
			return nil, err
		}
	}
	if !same {
		return nil, fmt.Errorf("the key in use is %s, and %s is another", arn, k.id)
	}
	return plaintext, nil
}

// DecryptRecorded is Decrypt for a ciphertext that was made under the recorded name. It also
// takes an alias that has since been moved to a new key, which is how AWS rotates a key by hand.
func (k *awsKey) DecryptRecorded(ctx context.Context, ciphertext []byte, recorded string) (plaintext []byte, err error) {
	switch {
	case k.isAlias() && recorded == k.KeyName():
		plaintext, _, err = k.decrypt(ctx, ciphertext, nil)
	case k.isAlias() && recorded == "":
		// With no record, any alias that exists may be the one that was moved.
		plaintext, _, err = k.decrypt(ctx, ciphertext, &k.id)
		if isIncorrectKey(err) {
			plaintext, _, err = k.decrypt(ctx, ciphertext, nil)
		}
	default:
		return k.Decrypt(ctx, ciphertext)
	}
	return plaintext, err
}

// decrypt also returns the ARN of the ciphertext's key. With an id, KMS refuses any other key.
func (k *awsKey) decrypt(ctx context.Context, ciphertext []byte, id *string) (plaintext []byte, arn string, err error) {
	out, err := k.client.Decrypt(ctx, &kms.DecryptInput{KeyId: id, CiphertextBlob: ciphertext, EncryptionContext: k.context})
	if err != nil {
		return nil, "", err
	}
	return out.Plaintext, aws.ToString(out.KeyId), nil
}

// aliasStandsFor looks the alias up, since some imitations of KMS ignore the key that a decryption
// names. Whoever may only decrypt leaves the comparison to KMS.
func (k *awsKey) aliasStandsFor(ctx context.Context, arn string, ciphertext []byte) (bool, error) {
	described, err := k.client.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &k.id})
	if err == nil && described.KeyMetadata != nil {
		return shortName(aws.ToString(described.KeyMetadata.Arn)) == shortName(arn), nil
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); err != nil && (!ok || refusal.ErrorCode() != "AccessDeniedException") {
		return false, err
	}
	_, _, err = k.decrypt(ctx, ciphertext, &k.id)
	if isIncorrectKey(err) {
		return false, nil
	}
	return err == nil, err
}

func isIncorrectKey(err error) bool {
	_, ok := errors.AsType[*types.IncorrectKeyException](err)
	return ok
}
