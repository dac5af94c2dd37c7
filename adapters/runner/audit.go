package runner

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth/access"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List who did what, newest first",
		Long: `List each change, approval, refusal and sensitive read that went through a server, and each
token that was issued or revoked. On a store, each change of a Workspace is recorded too.
What belongs to no namespace shows with -A.`,
		Example:           "  nigari audit -n shop\n  nigari audit -A --limit 0 -o json",
		Args:              takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var scope scopeFlags
	cmd.Flags().BoolVarP(&scope.everywhere, "all-namespaces", "A", false, "take the whole log")
	format := formatFlag(cmd, "table", "json", "yaml")
	limit := cmd.Flags().Uint16("limit", 50, "list at most `N` entries; 0 lists all")
	cmd.RunE = a.onAccess(func(ctx context.Context, c accessControl, _ []string) error {
		entries, err := c.Audit(ctx, scope.namespace(a), int(*limit))
		switch {
		case err != nil:
			return err
		case format.value != "table":
			return a.printData(format.value, append([]access.Entry{}, entries...))
		case len(entries) == 0:
			a.sayNone("audit record", &scope)
			return nil
		}
		rows := make([][]terminal.Cell, len(entries))
		for i, e := range entries {
			rows[i] = terminal.Row(timestamp(e.Time), e.Who, e.Action, e.Namespace, e.Object, string(e.Outcome), e.Detail)
			if e.Outcome != access.Succeeded {
				rows[i][5].Style = terminal.Red
			}
		}
		a.out.Table([]string{"TIME", "WHO", "ACTION", "NAMESPACE", "OBJECT", "OUTCOME", "DETAIL"}, rows)
		return nil
	})
	return cmd
}
