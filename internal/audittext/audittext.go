// Package audittext words the audit log's entries about commands that are run by hand, alike on a
// store and through a server.
package audittext

import (
	"fmt"
	"strings"
)

// Command names a command. Any argument may be a secret, so it keeps only the program, and
// OpenTofu's subcommand.
func Command(args []string) string {
	words := 1
	isWord := func(i int) bool {
		return i < len(args) && args[i] != "" && args[i][0] != '-' && strings.Trim(args[i], "abcdefghijklmnopqrstuvwxyz-") == ""
	}
	if args[0] == "tofu" && isWord(1) {
		words++
		if args[1] == "state" && isWord(2) {
			words++
		}
	}
	return fmt.Sprintf("%.100q", strings.Join(args[:words], " "))
}

// End says how a command ended.
func End(status int, err error) string {
	if status == 0 && err != nil {
		return "error in"
	}
	return fmt.Sprintf("exit status %d of", status)
}
