// Package drivers links the SDKs of the buckets and key services, and opens the
// locations that --store and --key name. Only a program's main should import it.
package drivers

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"cloud.google.com/go/storage"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	_ "gocloud.dev/blob/azureblob" // azblob://
	_ "gocloud.dev/blob/gcsblob"   // gs://
	_ "gocloud.dev/blob/s3blob"    // s3://
	"gocloud.dev/secrets"
	_ "gocloud.dev/secrets/awskms"        // awskms://
	_ "gocloud.dev/secrets/azurekeyvault" // azurekeyvault://
	_ "gocloud.dev/secrets/gcpkms"        // gcpkms://
	_ "gocloud.dev/secrets/hashivault"    // hashivault://
	"gocloud.dev/secrets/localsecrets"

	"github.com/nigari-dev/nigari/state"
	"github.com/nigari-dev/nigari/state/blobstate"
	"github.com/nigari-dev/nigari/state/filestate"
)

// OpenBackend opens a directory, a file:// URL or a bucket's URL. A bucket is an io.Closer.
func OpenBackend(ctx context.Context, location string) (state.Backend, error) {
	if dir, ok := localPath(location); ok {
		b, err := filestate.Open(dir)
		if err != nil {
			return nil, err
		}
		return b, nil
	}
	b, err := blobstate.Open(ctx, location, blobstate.Options{StartAfter: startAfter})
	if err != nil {
		return nil, err
	}
	return b, nil
}

func localPath(location string) (path string, ok bool) {
	if !strings.Contains(location, "://") {
		return location, true
	}
	path, ok = strings.CutPrefix(location, "file://")
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
		path = drive
	}
	return filepath.FromSlash(path), ok
}

func startAfter(as func(any) bool, key string) {
	var amazon *s3.ListObjectsV2Input
	var google *storage.Query
	if as(&amazon) && amazon.ContinuationToken == nil {
		amazon.StartAfter = &key
	} else if as(&google) {
		google.StartOffset = key
	}
}

// OpenKeeper opens a key, or returns nil for an empty URL. A key is an io.Closer.
// No error repeats a local key.
//
//	base64key://KEY    32 bytes in base64, of either alphabet
//	file://PATH        a file that holds such a KEY
//	hashivault://NAME  Vault's transit engine, at VAULT_ADDR with VAULT_TOKEN
//	awskms://ID?region=REGION
//	gcpkms://projects/P/locations/L/keyRings/R/cryptoKeys/K
//	azurekeyvault://VAULT.vault.azure.net/keys/NAME/VERSION
func OpenKeeper(ctx context.Context, keyURL string) (state.Keeper, error) {
	scheme, rest, _ := strings.Cut(keyURL, "://")
	switch scheme {
	case "":
		if keyURL == "" {
			return nil, nil
		}
	case "base64key":
		return localKey(rest)
	case "file":
		path, _ := localPath(keyURL)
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
