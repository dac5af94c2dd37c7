package sso

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strings"
)

// A secret is a prefix and, in base64, the key of a person's record, random bytes and a seal. The seal
// lets a server refuse what it never issued without asking the store. Only the stored hash lets a caller in.
const (
	tokenPrefix = "nigari_p_"
	codePrefix  = "nigari_c_"

	keySize    = 16
	randomSize = 32
	sealSize   = 12
)

// keyOf returns the key of a person's record.
func keyOf(issuer, subject string) string {
	return hex.EncodeToString(hash(issuer + "\x00" + subject)[:keySize])
}

func (p *People) newSecret(prefix, key string) string {
	body, _ := hex.DecodeString(key) // as keyOf made it
	random := make([]byte, randomSize)
	_, _ = rand.Read(random) // never fails
	body = append(body, random...)
	return prefix + base64.RawURLEncoding.EncodeToString(slices.Concat(body, p.sealOf(prefix, body)))
}

func (p *People) sealOf(prefix string, body []byte) []byte {
	return p.store.MAC(append([]byte("single sign-on\x00"+prefix), body...))[:sealSize]
}

// keyIn returns the key in a secret that was sealed for this store.
func (p *People) keyIn(prefix, secret string) (key string, ok bool) {
	text, ok := strings.CutPrefix(secret, prefix)
	data, err := base64.RawURLEncoding.DecodeString(text)
	if !ok || err != nil || len(data) != keySize+randomSize+sealSize {
		return "", false
	}
	body, seal := data[:keySize+randomSize], data[keySize+randomSize:]
	return hex.EncodeToString(body[:keySize]), hmac.Equal(seal, p.sealOf(prefix, body))
}

// hash needs no salt or stretching, as a secret has 256 random bits.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// ticketCipher has a key that every server of the store derives alike.
func (p *People) ticketCipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(p.store.MAC([]byte("the key of sign-in tickets")))
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}
