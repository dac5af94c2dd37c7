// Package reference writes the pages of docs/reference, and the manifests' JSON Schema, from
// the code. Tests call it, and fail while a page is stale.
package reference

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

const notice = "<!-- Written by `make docs`. Change the code, not this page. -->\n\n"

// Commands returns the page of a program: what --help says of each of its commands.
func Commands(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString(notice)
	command(&page, "#", root)
	return page.String()
}

func command(page *strings.Builder, heading string, cmd *cobra.Command) {
	fmt.Fprintf(page, "%s %s\n\n%s.\n\n", heading, cmd.CommandPath(), cmd.Short)
	var parts []string
	if cmd.Runnable() && !cmd.HasSubCommands() {
		parts = append(parts, cmd.UseLine())
	}
	for _, part := range []string{cmd.Long, cmd.LocalFlags().FlagUsages(), cmd.Example} {
		if part != "" {
			parts = append(parts, strings.TrimRight(part, "\n"))
		}
	}
	if len(parts) > 0 {
		fmt.Fprintf(page, "```text\n%s\n```\n\n", strings.Join(parts, "\n\n"))
	}
	for _, below := range cmd.Commands() {
		command(page, "##", below)
	}
}
