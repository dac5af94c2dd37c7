package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/nigari-dev/nigari/internal/download"
)

var sumPattern = regexp.MustCompile(`^([0-9a-fA-F]{64})\s+\*?(\S.*)$`)

// parseSums reads a SHA256SUMS file into the "zh:" of each name.
func parseSums(document []byte) map[string]string {
	sums := map[string]string{}
	for line := range strings.Lines(string(document)) {
		if match := sumPattern.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			sums[match[2]] = "zh:" + strings.ToLower(match[1])
		}
	}
	return sums
}

// witness reads checksums or a signature. Their absence is no reason to try another source.
func witness(ctx context.Context, s download.Site, u *url.URL) ([]byte, error) {
	data, _, err := s.Read(ctx, u)
	if errors.Is(err, ErrNotFound) {
		return nil, fmt.Errorf("%w: %s is missing (404)", ErrUnverified, download.Shown(u))
	}
	return data, err
}

// checkSignature requires that one of the armored keys signed document.
func checkSignature(document, signature []byte, keys []string) error {
	var ring openpgp.EntityList
	var fingerprints []string
	for _, key := range keys {
		entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key))
		if err != nil {
			return fmt.Errorf("%w: the signing key cannot be read: %s", ErrUnverified, download.Printable(err.Error()))
		}
		for _, entity := range entities {
			ring, fingerprints = append(ring, entity), append(fingerprints, fmt.Sprintf("%X", entity.PrimaryKey.Fingerprint))
		}
	}
	check := openpgp.CheckDetachedSignature
	if bytes.HasPrefix(bytes.TrimSpace(signature), []byte("-----BEGIN")) {
		check = openpgp.CheckArmoredDetachedSignature
	}
	if _, err := check(ring, bytes.NewReader(document), bytes.NewReader(signature), nil); err != nil {
		return fmt.Errorf("%w: SHA256SUMS has no valid signature by the key %s: %w", ErrUnverified, download.Printable(strings.Join(fingerprints, " or ")), err)
	}
	return nil
}

// expired reports whether a signature is sound but for its age, or its key's.
func expired(err error) bool {
	return errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired)
}
