package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strings"
)

// A secret is a prefix and, in base64, a seal, random bytes and a label that says where its
// record is. The seal lets a server refuse what it never issued without asking the store. It
// proves nothing more, since whoever reads the store can make one: only the hash lets a caller in.
const (
	issuedPrefix  = "nigari_t_"
	sessionPrefix = "nigari_s_"

	sealSize   = 16
	randomSize = 32
)

func (t *Tokens) seal(prefix, label string) string {
	body := make([]byte, randomSize, randomSize+len(label))
	_, _ = rand.Read(body) // never fails
	body = append(body, label...)
	return prefix + base64.RawURLEncoding.EncodeToString(append(t.sealOf(prefix, body), body...))
}

func (t *Tokens) sealOf(prefix string, body []byte) []byte {
	return t.store.MAC(append([]byte("access token\x00"+prefix), body...))[:sealSize]
}

// unseal returns the label of a secret that was sealed for this store.
func (t *Tokens) unseal(prefix, secret string) (label string, ok bool) {
	text, ok := strings.CutPrefix(secret, prefix)
	// One spelling only: the decoder would pass over line breaks.
	data, err := base64.RawURLEncoding.DecodeString(text)
	if !ok || err != nil || len(data) <= sealSize+randomSize || base64.RawURLEncoding.EncodeToString(data) != text ||
		!hmac.Equal(data[:sealSize], t.sealOf(prefix, data[sealSize:])) {
		return "", false
	}
	return string(data[sealSize+randomSize:]), true
}

// hash needs no salt or stretching, as a secret has 256 random bits.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}
