package mask

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// forms returns the ways in which OpenTofu and its providers print a secret.
func forms(secret string) []string {
	all := append(quoted(secret), secret)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) > 1 {
		// An error often quotes a document that quotes the secret.
		for _, form := range slices.Clone(all) {
			all = append(all, quoted(form)...)
		}
	}
	all = append(all, url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String())
	slices.Sort(all)
	return slices.Compact(all)
}

func quoted(s string) []string {
	inner := func(q string) string { return q[1 : len(q)-1] }
	inJSON := func(escapeHTML bool) string {
		var b strings.Builder
		enc := json.NewEncoder(&b)
		enc.SetEscapeHTML(escapeHTML)
		_ = enc.Encode(s) // a string always encodes
		return inner(strings.TrimSpace(b.String()))
	}
	inHCL := func(q string) string {
		return strings.ReplaceAll(strings.ReplaceAll(q, "${", "$${"), "%{", "%%{")
	}
	inGo, plain := inner(strconv.Quote(s)), inJSON(false)
	return []string{plain, inJSON(true), inGo, inner(strconv.QuoteToASCII(s)), inHCL(plain), inHCL(inGo), inHCL(s)}
}

// gutter is the bar that OpenTofu draws before each line of a diagnostic.
const gutter = "│"

// filler returns the length of the white space or gutter that s starts with.
func filler(s string) int {
	switch s[0] {
	case ' ', '\t', '\n', '\r':
		return 1
	case gutter[0]:
		if strings.HasPrefix(s, gutter) {
			return len(gutter)
		}
	}
	return 0
}

// squeeze removes all that wrapping and indenting can add to a text.
func squeeze(s string) string {
	var b strings.Builder
	from := 0 // s[from:i] has no filler, and is not yet written
	for i := 0; i < len(s); i++ {
		if n := filler(s[i:]); n > 0 {
			b.Grow(len(s) - from)
			b.WriteString(s[from:i])
			i += n - 1
			from = i + 1
		}
	}
	if from == 0 {
		return s
	}
	b.WriteString(s[from:])
	return b.String()
}

// offsets returns where in s each byte of squeeze(s) stands.
func offsets(s string) []int {
	places := make([]int, 0, len(s))
	for i := 0; i < len(s); i++ {
		if n := filler(s[i:]); n > 0 {
			i += n - 1
		} else {
			places = append(places, i)
		}
	}
	return places
}
