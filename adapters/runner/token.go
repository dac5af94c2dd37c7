package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/session"
	"github.com/nigari-dev/nigari/adapters/runner/internal/target"
	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/roleflag"
)

func (a *setup) tokenCommand() *cobra.Command {
	return session.Group("token", "Issue, list and revoke a server's tokens", a.tokenCreateCommand(), a.tokenListCommand(), a.tokenRevokeCommand())
}

func (a *setup) tokenCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Issue a token, and print it once",
		Long: `Issue a token, and print it once. It never holds more than the token that issues it.

It is bound to the namespaces of -n, in which * stands for any text, or else to its issuer's.
Destroying, unlocking and writing state also need --elevated.`,
		Example: `  nigari token create alice --role operator -n shop
  nigari token create reviewer --role planner --role approver -n shop
  nigari token create dashboard --role viewer -n 'team-*' --expires 365d
  nigari token create reader --permission outputs:read -n shop`,
		Args:              session.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var r access.Request
	flags := cmd.Flags()
	flags.Var(roleflag.For(&r.Grant), "role", "give it this `ROLE`: viewer, planner, approver, operator, deployer or admin; repeatable")
	permissions := flags.StringSlice("permission", nil, "grant only this `PERMISSION`; repeatable")
	flags.StringSliceVarP(&r.Namespaces, "namespace", "n", nil, "bind it to this `NAMESPACE`; repeatable")
	session.BindVariable(flags.Lookup("namespace"))
	flags.BoolVar(&r.Elevated, "elevated", false, "let it destroy, unlock and write state, if its role may")
	flags.Var((*lifetime)(&r.Lifetime), "expires", "how long it lasts, as in 12h or 30d; the default is 90d")
	format := session.FormatFlag(cmd, "text", "json")
	cmd.RunE = a.OnTarget(func(ctx context.Context, c target.Target, args []string) error {
		if len(r.AllRoles()) == 0 && len(*permissions) == 0 {
			return session.UsageError(cmd, errors.New("--role or --permission is missing"))
		}
		if cmd.Flags().Changed("namespace") && len(r.Namespaces) == 0 { // an unset variable must not grant them all
			return session.UsageError(cmd, errors.New("--namespace is empty"))
		}
		r.Name = args[0]
		for _, p := range *permissions {
			r.Permissions = append(r.Permissions, auth.Permission(p))
		}
		token, secret, err := c.IssueToken(ctx, r)
		switch {
		case err != nil:
			return err
		case format.Value == "json":
			return a.PrintData(format.Value, struct {
				access.Token
				Secret string `json:"secret"`
			}{token, secret})
		}
		a.Err.Say("Token %s, for %s, expires at %s. It is shown this once:", token.Name, strings.Join(token.Namespaces, ", "), session.Timestamp(token.Expires))
		a.Out.Say("%s", secret)
		return nil
	})
	return cmd
}

// lifetime is a flag that takes a duration, or a number of days.
type lifetime time.Duration

func (l *lifetime) Type() string { return "DURATION" }

func (l *lifetime) String() string { return "" }

func (l *lifetime) Set(text string) error {
	d, err := time.ParseDuration(text)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		var n uint64
		n, err = strconv.ParseUint(days, 10, 16)
		d = time.Duration(n) * 24 * time.Hour
	}
	*l = lifetime(d)
	if err != nil || d <= 0 {
		return errors.New("expected a length of time, such as 12h or 30d")
	}
	return nil
}

func (a *setup) tokenListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "list",
		Aliases:           []string{"ls"},
		Short:             "List tokens, without their secrets",
		Example:           "  nigari token list",
		Args:              session.Takes(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	format := session.FormatFlag(cmd, "table", "json", "yaml")
	cmd.RunE = a.OnTarget(func(ctx context.Context, c target.Target, _ []string) error {
		tokens, err := c.Tokens(ctx)
		switch {
		case err != nil:
			return err
		case format.Value != "table":
			return a.PrintData(format.Value, append([]access.Token{}, tokens...))
		case len(tokens) == 0:
			a.Err.Say("No tokens.")
			return nil
		}
		var rows [][]terminal.Cell
		for _, t := range tokens {
			holds, expires := strings.Trim(fmt.Sprint(t.AllRoles()), "[]"), "never"
			if len(t.Permissions) > 0 {
				holds = strings.Trim(fmt.Sprint(t.Permissions), "[]")
			}
			if t.Elevated {
				holds += ", elevated"
			}
			if !t.Expires.IsZero() {
				expires = session.Ago(t.Expires)
			}
			rows = append(rows, terminal.Row(t.Name, string(t.Status), holds, strings.Join(t.Namespaces, ","), expires, cmp.Or(t.Issuers...)))
		}
		a.Out.Table([]string{"NAME", "STATUS", "HOLDS", "NAMESPACES", "EXPIRES", "ISSUED BY"}, rows)
		return nil
	})
	return cmd
}

func (a *setup) tokenRevokeCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke NAME",
		Short:             "End a token, and all that it issued",
		Example:           "  nigari token revoke alice",
		Args:              session.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.OnTarget(func(ctx context.Context, c target.Target, args []string) error {
			if err := c.RevokeToken(ctx, args[0]); err != nil {
				return err
			}
			a.Out.Say("Revoked token %s, and all that it issued.", args[0])
			return nil
		}),
	}
}
