package runner

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/nigari-dev/nigari/adapters/runner/internal/terminal"
	"github.com/nigari-dev/nigari/auth"
	"github.com/nigari-dev/nigari/auth/access"
	"github.com/nigari-dev/nigari/internal/protocol"
)

// accessControl is what the commands ask of tokens and the audit log. A client of a server is one.
type accessControl interface {
	IssueToken(ctx context.Context, r access.Request) (token access.Token, secret string, err error)
	Tokens(ctx context.Context) ([]access.Token, error)
	RevokeToken(ctx context.Context, name string) error
	Audit(ctx context.Context, namespace string, limit int) ([]access.Entry, error)
	io.Closer
}

// onAccess makes the body of a command about access, on a store or through a server.
func (a *app) onAccess(run func(ctx context.Context, c accessControl, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.openAccess(cmd.Context())
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd.Context(), c, args)
	}
}

func (a *app) openAccess(ctx context.Context) (accessControl, error) {
	if a.settings.server != "" {
		return a.connect()
	}
	store, closer, err := a.openStore(ctx, a.settings.key)
	if err != nil {
		return nil, err
	}
	return storeAccess{closer, a, auth.Root(a.caller().Name), access.NewTokens(store, access.Options{}), access.NewAudit(store, access.Options{})}, nil
}

// storeAccess is for whoever has the store itself, and so may do anything.
type storeAccess struct {
	io.Closer
	app    *app
	who    auth.Principal
	tokens *access.Tokens
	audit  *access.Audit
}

func (s storeAccess) IssueToken(ctx context.Context, r access.Request) (access.Token, string, error) {
	token, secret, err := s.tokens.Issue(ctx, s.who, r)
	if err == nil {
		s.record(ctx, "createToken", r.Name, protocol.DescribeGrant(r.Grant))
	}
	return token, secret, err
}

func (s storeAccess) Tokens(ctx context.Context) ([]access.Token, error) {
	return s.tokens.List(ctx, s.who)
}

func (s storeAccess) RevokeToken(ctx context.Context, name string) error {
	err := s.tokens.Revoke(ctx, s.who, name)
	if err == nil {
		s.record(ctx, "revokeToken", name, "")
	}
	return err
}

func (s storeAccess) record(ctx context.Context, action, token, detail string) {
	entry := access.Entry{Who: s.who.Name, Action: action, Object: "tokens/" + token, Outcome: access.Succeeded, Detail: detail}
	if err := s.audit.Append(context.WithoutCancel(ctx), entry); err != nil {
		s.app.note(terminal.Yellow, "warning: this is not in the audit log: "+err.Error())
	}
}

func (s storeAccess) Audit(ctx context.Context, namespace string, limit int) ([]access.Entry, error) {
	var entries []access.Entry
	for query := (access.Query{Namespace: namespace, Limit: 1000}); ; {
		if limit > 0 {
			query.Limit = min(query.Limit, limit-len(entries))
		}
		page, err := s.audit.List(ctx, query)
		entries = append(entries, page.Entries...)
		if err != nil || page.Next == "" || limit > 0 && len(entries) >= limit {
			return entries, err
		}
		query.After = page.Next
	}
}
