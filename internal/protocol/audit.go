package protocol

import (
	"fmt"
	"strings"

	"github.com/nigari-dev/nigari/auth"
)

// DescribeCommand names a command for the audit log. Any argument may be a secret, so it
// keeps only the program, and OpenTofu's subcommand.
func DescribeCommand(args []string) string {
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

// DescribeEnd says for the audit log how a command ended.
func DescribeEnd(status int, err error) string {
	if status == 0 && err != nil {
		return "error in"
	}
	return fmt.Sprintf("exit status %d of", status)
}

// DescribeGrant is a new token's detail in the audit log.
func DescribeGrant(g auth.Grant) string {
	var roles []string
	for _, role := range g.AllRoles() {
		roles = append(roles, string(role))
	}
	return fmt.Sprintf("role=%s permissions=%v namespaces=%v elevated=%t", strings.Join(roles, ","), g.Permissions, g.Namespaces, g.Elevated)
}
