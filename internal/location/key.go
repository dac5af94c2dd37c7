package location

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"gocloud.dev/secrets"
	"gocloud.dev/secrets/localsecrets"

	"github.com/nigari-dev/nigari/state"
)

// OpenAWSKey opens awskms:// keys, if it is set, in place of gocloud's driver, which decrypts under
// any key. It needs Amazon's SDK, so package drivers sets it, as it does [Buckets].
var OpenAWSKey func(ctx context.Context, keyURL string) (state.Keeper, error)

// Key opens a key, or returns nil for an empty URL. A key is an io.Closer.
// No error repeats a local key.
//
//	base64key://KEY    32 bytes in base64, of either alphabet
//	file://PATH        a file that holds such a KEY
//	hashivault://NAME  Vault's transit engine, at VAULT_ADDR with VAULT_TOKEN
//	awskms://ID?region=REGION
//	gcpkms://projects/P/locations/L/keyRings/R/cryptoKeys/K
//	azurekeyvault://VAULT.vault.azure.net/keys/NAME/VERSION
func Key(ctx context.Context, keyURL string) (state.Keeper, error) {
	scheme, rest, _ := strings.Cut(keyURL, "://")
	if scheme == "awskms" && OpenAWSKey != nil {
		return OpenAWSKey(ctx, keyURL)
	}
	switch scheme {
	case "":
		if keyURL == "" {
			return nil, nil
		}
	case "base64key":
		return localKey(rest)
	case "file":
		path, _ := Path(keyURL)
		if info, err := os.Stat(path); err == nil && info.Size() > 1<<10 {
			return nil, fmt.Errorf("%s: %w", path, errLocalKey)
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("reading the key: %w", err)
		}
		return localKey(strings.TrimPrefix(string(text), "\ufeff"))
	case "hashivault", "awskms", "gcpkms", "azurekeyvault":
		keeper, err := secrets.OpenKeeper(ctx, keyURL)
		if err != nil {
			return nil, err
		}
		return keeper, nil
	}
	return nil, errors.New("a key's URL starts with base64key://, file://, hashivault://, awskms://, gcpkms:// or azurekeyvault://")
}

var errLocalKey = errors.New("a local key is 32 bytes in base64: make one with `openssl rand -base64 32`")

// localKey refuses an empty key, for which the driver's own opener would make one up and forget it.
func localKey(text string) (state.Keeper, error) {
	key, err := localsecrets.Base64KeyStd(strings.NewReplacer("-", "+", "_", "/").Replace(strings.TrimSpace(text)))
	if err != nil {
		return nil, errLocalKey
	}
	return localsecrets.NewKeeper(key), nil
}
