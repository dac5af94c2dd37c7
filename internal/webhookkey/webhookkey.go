// Package webhookkey reads the secret that signs a webhook.
package webhookkey

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

const minBytes = 24

// Parse returns a secret's bytes. After "whsec_" it is base64, as Standard Webhooks has it, and otherwise it is its own key.
func Parse(secret string) (key []byte, err error) {
	key = []byte(secret)
	if encoded, ok := strings.CutPrefix(secret, "whsec_"); ok {
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return nil, errors.New("the webhook secret starts with whsec_, and the rest is not base64")
		}
	}
	if len(key) < minBytes {
		return nil, fmt.Errorf("the webhook secret must have at least %d bytes", minBytes)
	}
	return key, nil
}
