package auth

import "unicode/utf8"

// maxPattern bounds a match, whose cost is the product of the two lengths at worst.
const maxPattern = 1024

// Match reports whether all of text fits the glob, as the fields of a [Reader] do: * stands
// for any text and ? for one character. Empty text fits none, so
// that "*" never admits a caller who has no name. Unlike in path.Match, a
// wildcard crosses slashes, which subjects are full of, and nothing else is special.
func Match(glob, text string) bool {
	if text == "" {
		return false
	}
	g, t := 0, 0
	star, resume := -1, 0
	for t < len(text) {
		switch {
		case g < len(glob) && glob[g] == '*':
			g++
			star, resume = g, t
		case g < len(glob) && glob[g] == '?':
			_, size := utf8.DecodeRuneInString(text[t:])
			g, t = g+1, t+size
		case g < len(glob) && glob[g] == text[t]:
			g, t = g+1, t+1
		case star >= 0:
			_, size := utf8.DecodeRuneInString(text[resume:])
			resume += size
			g, t = star, resume
		default:
			return false
		}
	}
	for g < len(glob) && glob[g] == '*' {
		g++
	}
	return g == len(glob)
}
