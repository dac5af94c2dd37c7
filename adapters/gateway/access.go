package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/auth/oidc"
	"github.com/nigari-dev/nigari/internal/roleflag"
	"github.com/nigari-dev/nigari/state"
)

const adminTokenVariable = "NIGARI_ADMIN_TOKEN"

func (s *serving) authenticator(tokens *access.Tokens) (*access.Authenticator, error) {
	options := access.AuthenticatorOptions{AdminToken: s.getenv(adminTokenVariable)}
	if s.oidcFile != "" {
		issuers, err := oidc.ReadConfig(s.oidcFile)
		if err != nil {
			return nil, err
		}
		if options.OIDC, err = oidc.NewVerifier(issuers, tokens, oidc.Options{}); err != nil {
			return nil, err
		}
	}
	authenticator, err := access.NewAuthenticator(tokens, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", adminTokenVariable, err)
	}
	return authenticator, nil
}

// bootstrap prints a first token if there would be no other way in.
func (s *serving) bootstrap(ctx context.Context, tokens *access.Tokens) error {
	if s.noAuth || s.oidcFile != "" || s.getenv(adminTokenVariable) != "" {
		return nil
	}
	secret, err := tokens.Bootstrap(ctx)
	if secret != "" {
		fmt.Fprintf(s.Stdout, "The token first-admin, shown only this once: %s\n", secret)
	}
	return err
}

// owner stands for whoever has the store itself.
func owner() auth.Principal { return auth.Root("local:nigari-gateway") }

// withStore makes a command of work, which gets the open store.
func (s *storage) withStore(create bool, work func(context.Context, *state.Store, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, closer, err := s.openStore(cmd.Context(), create)
		if err != nil {
			return err
		}
		return errors.Join(work(cmd.Context(), store, args), closer.Close())
	}
}

func auditToken(ctx context.Context, store *state.Store, name, detail string) error {
	return access.NewAudit(store, access.Options{}).Append(ctx, access.Entry{
		Who: owner().Name, Action: string(auth.TokensWrite), Object: "tokens/" + name, Outcome: access.Succeeded, Detail: detail,
	})
}

func (p Process) tokenCommand() *cobra.Command {
	var s storage
	cmd := &cobra.Command{Use: "token", Short: "Issue, list and revoke the tokens of a store", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	s.addFlags(cmd.PersistentFlags())
	cmd.AddCommand(p.createTokenCommand(&s), &cobra.Command{
		Use: "list", Short: "List the tokens", Args: cobra.NoArgs, RunE: s.withStore(false, p.listTokens),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "End a token", Args: cobra.ExactArgs(1),
		RunE: s.withStore(false, func(ctx context.Context, store *state.Store, args []string) error {
			if err := access.NewTokens(store, access.Options{}).Revoke(ctx, owner(), args[0]); err != nil {
				return err
			}
			return auditToken(ctx, store, args[0], "revoked")
		}),
	})
	return cmd
}

func (p Process) createTokenCommand(s *storage) *cobra.Command {
	var request access.Request
	var permissions []string
	cmd := &cobra.Command{
		Use: "create NAME --namespace NAME (--role ROLE | --permission PERMISSION)", Short: "Issue a token, and print it once", Args: cobra.ExactArgs(1),
		RunE: s.withStore(true, func(ctx context.Context, store *state.Store, args []string) error {
			request.Name = args[0]
			for _, permission := range permissions {
				request.Permissions = append(request.Permissions, auth.Permission(permission))
			}
			_, secret, err := access.NewTokens(store, access.Options{}).Issue(ctx, owner(), request)
			if err != nil {
				return err
			}
			fmt.Fprintln(p.Stdout, secret)
			return auditToken(ctx, store, request.Name, "issued")
		}),
	}
	flags := cmd.Flags()
	flags.Var(roleflag.For(&request.Grant), "role", "viewer, operator, admin or another `ROLE` of nigari's; may be repeated")
	flags.StringSliceVar(&permissions, "permission", nil, "gateway:PROVIDER:TYPE:VERB or metrics:read; may be repeated")
	flags.StringSliceVarP(&request.Namespaces, "namespace", "n", nil, "a namespace that it reaches, where * stands for any text; may be repeated")
	flags.DurationVar(&request.Lifetime, "lifetime", access.DefaultLifetime, "how long it works")
	_ = cmd.MarkFlagRequired("namespace") // the flag exists
	return cmd
}

func (p Process) listTokens(ctx context.Context, store *state.Store, _ []string) error {
	tokens, err := access.NewTokens(store, access.Options{}).List(ctx, owner())
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(p.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSTATUS\tEXPIRES\tNAMESPACES\tGRANT")
	for _, token := range tokens {
		expires, grant := "never", strings.Trim(fmt.Sprint(token.AllRoles()), "[]")
		if !token.Expires.IsZero() {
			expires = token.Expires.UTC().Format(time.RFC3339)
		}
		for _, permission := range token.Permissions {
			grant += " " + string(permission)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", token.Name, token.Status, expires, strings.Join(token.Namespaces, ","), strings.TrimSpace(grant))
	}
	return table.Flush()
}

func (p Process) auditCommand() *cobra.Command {
	var s storage
	var query access.Query
	var left int
	cmd := &cobra.Command{
		Use: "audit", Short: "Print the audit log as lines of JSON, newest first", Args: cobra.NoArgs,
		RunE: s.withStore(false, func(ctx context.Context, store *state.Store, _ []string) error {
			for log, out := access.NewAudit(store, access.Options{}), json.NewEncoder(p.Stdout); left > 0; {
				query.Limit = min(left, 1000)
				page, err := log.List(ctx, query)
				if err != nil {
					return err
				}
				for _, entry := range page.Entries {
					if err := out.Encode(entry); err != nil {
						return err
					}
				}
				query.After, left = page.Next, left-len(page.Entries)
				if page.Next == "" {
					break
				}
			}
			return nil
		}),
	}
	s.addFlags(cmd.Flags())
	cmd.Flags().StringVarP(&query.Namespace, "namespace", "n", "", "keep the entries of one namespace")
	cmd.Flags().IntVar(&left, "limit", 100, "the most entries")
	return cmd
}
