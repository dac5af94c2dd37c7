package runner

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth/access"
)

func (a *setup) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List who did what, newest first",
		Long: `List each change, approval, refusal and sensitive read that went through a server, and each
token that was issued or revoked. On a store, each change of a Workspace is recorded too.
What belongs to no namespace shows with -A.`,
		Example:           "  nigari audit -n shop --since 12h\n  nigari audit -A --limit 0 -o json",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var scope session.ScopeFlags
	cmd.Flags().BoolVarP(&scope.Everywhere, "all-namespaces", "A", false, "take the whole log")
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	limit := cmd.Flags().Uint16("limit", 50, "list at most `N` entries; 0 lists all")
	var since session.SinceFlag
	since.Declare(cmd)
	cmd.RunE = a.OnTarget(func(ctx context.Context, c target.Target, _ []string) error {
		entries, err := c.AuditSince(ctx, scope.Namespace(a.App), since.Time, since.Limit(cmd, *limit))
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]access.Entry{}, entries...))
		case len(entries) == 0:
			a.SayNone("audit record", &scope)
			return nil
		}
		rows := make([][]terminal.Cell, len(entries))
		for i, e := range entries {
			rows[i] = terminal.Row(session.Timestamp(e.Time), e.Who, e.Action, e.Namespace, e.Object, string(e.Outcome), e.Detail)
			if e.Outcome != access.Succeeded {
				rows[i][5].Style = terminal.Red
			}
		}
		a.Out.Table([]string{"TIME", "WHO", "ACTION", "NAMESPACE", "OBJECT", "OUTCOME", "DETAIL"}, rows)
		return nil
	})
	return cmd
}
