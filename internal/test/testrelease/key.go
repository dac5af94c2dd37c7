package testrelease

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

// A Key is an OpenPGP key made for one test.
type Key struct {
	t      testing.TB
	entity *openpgp.Entity
	config *packet.Config
}

// NewKey makes a key.
func NewKey(t testing.TB) *Key { return newKey(t, 0) }

// ExpiredKey makes a key that expired long ago, and that signs as it did before then.
func ExpiredKey(t testing.TB) *Key { return newKey(t, 3600) }

func newKey(t testing.TB, lifetime uint32) *Key {
	k := &Key{t: t, config: &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: lifetime,
		Time: func() time.Time { return time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) },
	}}
	var err error
	k.entity, err = openpgp.NewEntity("Test", "", "test@example.com", k.config)
	k.check(err)
	return k
}

// Armor returns the public key.
func (k *Key) Armor() string {
	var text bytes.Buffer
	w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	k.check(err)
	k.check(k.entity.Serialize(w))
	k.check(w.Close())
	return text.String()
}

// Sign returns a detached, binary signature.
func (k *Key) Sign(document []byte) []byte {
	var signature bytes.Buffer
	k.check(openpgp.DetachSign(&signature, k.entity, bytes.NewReader(document), k.config))
	return signature.Bytes()
}

func (k *Key) check(err error) {
	if err != nil {
		k.t.Fatal(err)
	}
}

// Sum returns a file's line of SHA256SUMS.
func Sum(name string, content []byte) []byte {
	return fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(content), name)
}
