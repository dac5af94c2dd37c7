// Package mask hides known secrets in text.
//
// A secret is found as it is; quoted for JSON, HCL, Go or a URL; wrapped over
// lines; and, if it has several lines, line by line. Of one that is JSON, each string
// that is named like a credential is also found by itself. Any other encoding, such as base64, defeats it.
//
// Hiding every "1" would shred a log and give the secret away, so length counts:
//
//   - from 8 bytes, not counting white space, a secret is hidden wherever it stands;
//   - from 4, where no letter or digit touches it;
//   - below that, and for "true", "false" and "null", only where it is the whole text.
package mask

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Hidden stands in for a secret.
const Hidden = "(sensitive)"

const (
	minWord     = 4
	minAnywhere = 8
)

// Masker hides a growing set of secrets. It is safe for concurrent use.
// The zero Masker hides nothing.
type Masker struct {
	mu      sync.RWMutex
	secrets map[string]bool
	words   patterns // matched in the text as it is
	long    patterns // matched in the text less its white space
}

// New returns a Masker that hides secrets.
func New(secrets ...string) *Masker {
	m := new(Masker)
	m.Add(secrets...)
	return m
}

// Add hides more secrets from now on.
func (m *Masker) Add(secrets ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.secrets == nil {
		m.secrets = map[string]bool{}
	}
	for _, secret := range secrets {
		if m.secrets[secret] || strings.TrimSpace(secret) == "" {
			continue
		}
		m.secrets[secret] = true
		m.addWithLines(secret)
		for _, credential := range credentialsIn(secret) {
			m.addWithLines(credential)
		}
	}
}

func (m *Masker) addWithLines(secret string) {
	m.addForms(secret)
	if strings.ContainsAny(secret, "\r\n") {
		for _, line := range strings.FieldsFunc(secret, func(r rune) bool { return r == '\n' || r == '\r' }) {
			m.addForms(line)
		}
	}
}

func (m *Masker) addForms(secret string) {
	bare := strings.TrimSpace(secret)
	if len(squeeze(bare)) < minWord || bare == "true" || bare == "false" || bare == "null" {
		return
	}
	for _, form := range forms(bare) {
		if squeezed := squeeze(form); len(squeezed) >= minAnywhere {
			m.long.add(squeezed)
		} else if len(form) >= minWord {
			m.words.add(form)
		}
	}
}

// Secrets returns what was added, sorted.
func (m *Masker) Secrets() []string {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return slices.Sorted(maps.Keys(m.secrets))
}

// String returns s with [Hidden] in place of each secret.
func (m *Masker) String(s string) string { return cover(s, 0, m.find(s)) }

// Contains reports whether [Masker.String] would hide anything in s.
func (m *Masker) Contains(s string) bool { return len(m.find(s)) > 0 }

type span struct{ start, end int }

// find returns where s holds secrets, in order, with overlapping places joined.
func (m *Masker) find(s string) []span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.secrets[s] {
		return []span{{0, len(s)}}
	}
	var found []span
	for at := range m.words.matches(s) {
		if !joined(s, at.start) && !joined(s, at.end) {
			found = append(found, at)
		}
	}
	var places []int
	for at := range m.long.matches(squeeze(s)) {
		if places == nil {
			places = offsets(s)
		}
		found = append(found, span{places[at.start], places[at.end-1] + 1})
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := found[:0]
	for _, at := range found {
		if n := len(merged); n > 0 && at.start <= merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, at.end)
		} else {
			merged = append(merged, at)
		}
	}
	return merged
}

// joined reports whether a word runs across position i. The letter of an escape
// such as \n is no part of a word.
func joined(s string, i int) bool {
	return i > 0 && i < len(s) && alphanumeric(s[i-1]) && alphanumeric(s[i]) && (i < 2 || s[i-2] != '\\')
}

func alphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// cover returns s[from:] with the spans hidden.
func cover(s string, from int, spans []span) string {
	if len(spans) == 0 {
		return s[from:]
	}
	var b strings.Builder
	for _, at := range spans {
		if at.end <= from || at.start >= len(s) {
			continue
		}
		b.WriteString(s[from:max(from, at.start)])
		b.WriteString(Hidden)
		from = min(at.end, len(s))
	}
	return b.String() + s[from:]
}
