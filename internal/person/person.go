// Package person names those who sign in through single sign-on.
//
// A name is "person:SHOWN#ID". Readers know a person by the first part, which may change. The ID
// comes from the issuer and the subject, and alone says who it is.
package person

import (
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"unicode"
)

const (
	prefix   = "person:"
	maxShown = 64
)

// Name returns the name under which a person is recorded.
func Name(shown, issuer, subject string) string {
	sum := sha256.Sum256([]byte(issuer + "\x00" + subject))
	return prefix + Shown(shown) + "#" + strings.ToLower(base32.StdEncoding.EncodeToString(sum[:]))[:10]
}

// Shown makes a text that people choose for themselves safe to print, and unable to mimic an ID.
func Shown(text string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("@.+-", r) {
			return r
		}
		return '_'
	}, text))
	return string(runes[:min(len(runes), maxShown)])
}

// ID returns the ID in a person's name, and "" for any other caller's.
func ID(name string) string {
	if !strings.HasPrefix(name, prefix) {
		return ""
	}
	_, id, _ := strings.Cut(name, "#")
	return id
}
