// Package nearest finds the known name that a misspelt one most likely meant.
package nearest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxLength bounds the quadratic comparison. No longer name is a typing slip.
const maxLength = 256

// Name returns the known name closest to name, if it is close enough to be a slip.
func Name(name string, known []string) (string, bool) {
	best := Names(name, known, 1)
	if len(best) == 0 || distance(name, best[0]) > max(2, len(name)/3) {
		return "", false
	}
	return best[0], true
}

// Names returns up to n known names, closest first, however far they are.
func Names(name string, known []string, n int) []string {
	distances := make(map[string]int, len(known))
	for _, k := range known {
		distances[k] = distance(name, k)
	}
	sorted := slices.SortedFunc(slices.Values(known), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	return sorted[:min(n, len(sorted))]
}

// Hint returns `; did you mean "x"?` to end a message with, or nothing if no name is close.
func Hint(name string, known []string) string {
	if best, ok := Name(name, known); ok {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// distance is the Levenshtein distance, ignoring case.
func distance(a, b string) int {
	if len(a) > maxLength || len(b) > maxLength {
		return len(a) + len(b)
	}
	a, b = strings.ToLower(a), strings.ToLower(b)
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
