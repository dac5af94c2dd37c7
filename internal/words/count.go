// Package words makes text for people: counted nouns, and strangers' text that cannot act on a terminal.
package words

import "fmt"

// Count returns a number with a noun, as in "1 import" and "2 imports".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
