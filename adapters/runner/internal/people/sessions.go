package people

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth/sso"
)

func (a commands) listCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list",
		Aliases:           []string{"ls"},
		Short:             "List your sessions, and those of the people whom you manage",
		Example:           "  nigari session list",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.onServer(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		sessions, err := c.Sessions(cmd.Context())
		slices.SortFunc(sessions, func(a, b sso.Session) int { return b.Created.Compare(a.Created) })
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]sso.Session{}, sessions...))
		case len(sessions) == 0:
			a.Err.Say("No sessions.")
			return nil
		}
		var rows [][]terminal.Cell
		for _, s := range sessions {
			rows = append(rows, terminal.Row(s.ID, s.Who, s.Subject, s.Client, session.Ago(s.Created), session.Ago(s.Expires)))
		}
		a.Out.Table([]string{"ID", "WHO", "SUBJECT", "CLIENT", "SIGNED IN", "ENDS"}, rows)
		return nil
	})
	return cmd
}

func (a commands) revokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID",
		Short:             "End a person's session",
		Example:           "  nigari session revoke k3v7q2m5xw4a",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.onServer(func(cmd *cobra.Command, c *client.Client, args []string) error {
			if err := c.RevokeSession(cmd.Context(), args[0]); err != nil {
				return err
			}
			a.Out.Say("Revoked session %s.", args[0])
			return nil
		}),
	}
}
