package rest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// Cut shortens text to a number of characters, of which the last is then an ellipsis.
func Cut(text string, limit int) string {
	characters := []rune(text)
	if len(characters) <= limit {
		return text
	}
	return string(characters[:limit-1]) + "…"
}

// Signed reports whether signature is the HMAC-SHA256 of body, in hexadecimal. An empty secret signs nothing.
func Signed(signature string, body, secret []byte) bool {
	mac := hmac.New(sha256.New, secret)
	mac.Write(body)
	given, err := hex.DecodeString(signature)
	return err == nil && len(secret) > 0 && hmac.Equal(given, mac.Sum(nil))
}
