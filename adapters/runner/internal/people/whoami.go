package people

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/client"
	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth"
)

func (a commands) whoamiCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "whoami",
		Short:             "Show who the server takes you for, and your roles",
		Example:           "  nigari whoami\n  nigari whoami -o json",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := session.FormatFlag(cmd, "text", "json", "yaml")
	cmd.RunE = a.onServer(func(cmd *cobra.Command, c *client.Client, _ []string) error {
		who, err := c.Whoami(cmd.Context())
		if err != nil {
			return err
		}
		if format.Value != "text" {
			return a.PrintData(format.Value, who)
		}
		a.Out.Say("%s", who.Name)
		if who.Identity.Subject != "" {
			a.Out.Say("Subject:  %s at %s", who.Identity.Subject, who.Identity.Issuer)
		}
		if !who.Expires.IsZero() {
			a.Out.Say("Until:    %s", session.Timestamp(who.Expires))
		}
		if !who.ElevatedUntil.IsZero() {
			a.Out.Say("Elevated: until %s", session.Timestamp(who.ElevatedUntil))
		} else if who.Elevated {
			a.Out.Say("Elevated: yes")
		}
		var rows [][]terminal.Cell
		for _, namespace := range who.Namespaces {
			rows = append(rows, terminal.Row(namespace, strings.Join(holdings(who, namespace), ", ")))
		}
		a.Out.Print("\n")
		a.Out.Table([]string{"NAMESPACE", "HOLDS"}, rows)
		return nil
	})
	return cmd
}

// holdings returns the widest roles that who has in a namespace, and then the permissions beyond those.
func holdings(who auth.Principal, namespace string) (names []string) {
	lacks := func(p auth.Permission) bool { return !who.Where(p).Reaches(namespace) }
	var named auth.Principal
	for _, role := range slices.Backward(auth.Roles()) {
		adds := slices.ContainsFunc(role.Permissions(), func(p auth.Permission) bool { return !named.Holds(p) })
		if adds && !slices.ContainsFunc(role.Permissions(), lacks) {
			names = append(names, string(role))
			named.Permissions = append(named.Permissions, role.Permissions()...)
		}
	}
	for _, p := range slices.Concat(who.Permissions, who.Scoped[namespace]) {
		if !named.Holds(p) {
			names = append(names, string(p))
		}
	}
	return names
}
