package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/internal/nearest"
)

// Group returns a command that only holds others.
func Group(name, short string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{
		Use:   name,
		Short: short,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var names []string
			for _, command := range commands {
				names = append(names, command.Name())
			}
			return UsageError(cmd, fmt.Errorf("unknown command %q%s", args[0], suggestion(args[0], names)))
		},
	}
	parent.AddCommand(commands...)
	return parent
}

// suggestion returns the end of a message about a word that is none of known.
func suggestion(word string, known []string) string {
	return cmp.Or(nearest.Hint(word, known), "; expected one of "+strings.Join(known, ", "))
}

// UsageError adds the command's usage line to an error.
func UsageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nSee `%s --help`", err, cmd.UseLine(), cmd.CommandPath())
}

// Takes checks the arguments against the usage line: their number, and the one called NAME.
func Takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := strings.Fields(cmd.Use)[1:]
		switch {
		case len(args) < least:
			return UsageError(cmd, fmt.Errorf("%s is missing", usage[len(args)]))
		case len(args) > most:
			return UsageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		case len(args) > 0 && usage[0] == "NAME":
			return CheckNames(args[0])
		}
		return nil
	}
}
